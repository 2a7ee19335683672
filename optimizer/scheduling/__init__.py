"""Builds static schedules from failure curves, which come from recorded runs or from a runtime model."""
