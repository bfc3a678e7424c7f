"""Neural networks: plain torch architectures, and one trainer that fits all folds at once."""
