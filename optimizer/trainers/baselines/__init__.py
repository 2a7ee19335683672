"""The trainers that the default is compared with."""
