"""The Vampire prover."""
