"""A campaign's life: creating, running, reporting on and exporting it."""
