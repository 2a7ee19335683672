"""Prover adapters, which build command lines and read results."""
