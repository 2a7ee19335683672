"""Trainers, which choose the runs to make."""
