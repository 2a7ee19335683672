"""Published per-problem schedulers, for comparison."""
