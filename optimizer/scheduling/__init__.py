"""From runs to schedules."""
