"""SMT-LIB 2: the question that a script asks, and its features."""
