"""Child processes under CPU, wall-clock and memory limits."""
