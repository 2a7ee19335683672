"""Runtime models, which predict when a strategy solves a problem."""
