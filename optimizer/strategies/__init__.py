"""Where strategies come from: a space of options, or a finite pool."""
