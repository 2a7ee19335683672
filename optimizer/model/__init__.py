"""The model of runtimes."""
