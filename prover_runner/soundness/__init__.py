"""Runs that test whether a strategy's answers can be believed."""
