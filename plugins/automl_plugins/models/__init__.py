"""Models other than networks. Each stores its fit in a format that outlives library versions."""
