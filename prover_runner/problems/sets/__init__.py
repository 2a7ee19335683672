"""Sets of problems: discovery, families and duplicates."""
