"""The run folder, and what is derived from its records."""
