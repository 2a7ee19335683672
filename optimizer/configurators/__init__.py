"""Algorithm configurators, which search for one best configuration. Only the baselines use them."""
