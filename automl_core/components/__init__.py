"""Finding plugins, and calling their components in one way."""
