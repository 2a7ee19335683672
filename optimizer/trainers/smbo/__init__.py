"""The default trainer: sequential model-based optimisation of the whole schedule."""
