"""The service: the store, the campaign loop and the command line."""
