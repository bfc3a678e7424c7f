"""Plumbing that is not about learning: files, stored formats, cores, memory and messages."""
