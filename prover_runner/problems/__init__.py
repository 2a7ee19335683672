"""Problem files: finding and parsing them, their digests and features, and copies for provers."""
