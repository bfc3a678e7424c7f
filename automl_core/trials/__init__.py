"""One trial, what is remembered of it, and the workers that run it."""
