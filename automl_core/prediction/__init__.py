"""What a saved pipeline is made of, and how it explains a row."""
