"""`auto`, the default per-problem scheduler."""
