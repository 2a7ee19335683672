"""Running strategies on problems: locally, on a cluster, or from recorded runs."""
