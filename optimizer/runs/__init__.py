"""Runs in memory: the run table, contradictory answers, and the simulator."""
