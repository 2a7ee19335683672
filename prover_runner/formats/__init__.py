"""File formats for recorded runs: run sets and ASlib scenarios."""
