"""Changes that users make to a prover's search space: `--fix`, `--forbid`, `--space` and `--strategies`."""
