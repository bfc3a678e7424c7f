"""What each entity did before a row: reading events, indexing them, and asking about them."""
