"""A prover's search space as a user narrows or replaces it."""
