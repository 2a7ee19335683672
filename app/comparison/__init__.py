"""Benchmarks for researchers: `compare` for trainers, and `crossval` for schedulers."""
