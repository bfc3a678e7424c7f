"""Metrics, as plain NumPy functions: the search calls them thousands of times."""
