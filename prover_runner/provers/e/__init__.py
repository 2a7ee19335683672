"""The E prover."""
