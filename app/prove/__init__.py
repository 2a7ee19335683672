"""Running a campaign's schedule on one problem."""
