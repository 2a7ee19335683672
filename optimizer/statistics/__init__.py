"""Splits by family, and significance tests."""
