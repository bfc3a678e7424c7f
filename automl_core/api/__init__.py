"""What `AutoMLClassifier` needs beyond the workflows that it shares with the command."""
