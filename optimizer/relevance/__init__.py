"""Ranking a problem's axioms by how likely its proof is to need them."""
