"""A Bayesian low-rank model of how options, strategies and problems act together. See docs/method.md."""
