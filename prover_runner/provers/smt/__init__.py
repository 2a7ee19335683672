"""The adapters for the SMT solvers z3 and cvc5."""
