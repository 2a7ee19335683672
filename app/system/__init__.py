"""Helpers that know nothing of campaigns: files, processes, progress and terminal text."""
