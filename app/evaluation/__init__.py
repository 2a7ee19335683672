"""Measuring a schedule on held-out problems."""
