"""A campaign's schedules: building, caching and exporting them."""
