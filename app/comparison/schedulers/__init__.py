"""Comparing schedulers by cross-validation on recorded runs."""
