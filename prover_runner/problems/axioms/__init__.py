"""Cutting a problem down to some of its axioms."""
