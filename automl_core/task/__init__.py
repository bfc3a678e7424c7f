"""From a table to a learning task: coded rows, guards against leaks, and folds."""
