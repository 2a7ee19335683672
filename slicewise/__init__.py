"""Slicewise learns a time-sliced schedule of theorem-prover strategies. `python -m slicewise` is its command line."""
