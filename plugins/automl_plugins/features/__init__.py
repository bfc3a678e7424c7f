"""Feature plugins: new columns for every model."""
