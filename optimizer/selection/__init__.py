"""Schedulers that learn from runs and may give each problem its own schedule."""
