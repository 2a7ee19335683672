"""SMT-LIB 2: parsing a script into the query that it poses, and counting its features."""
