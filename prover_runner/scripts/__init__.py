"""Schedules as POSIX shell scripts."""
