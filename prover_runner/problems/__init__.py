"""Problem files: finding, reading, hashing and measuring them."""
