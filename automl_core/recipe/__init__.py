"""From stored out-of-fold probabilities to a recipe and its honest score, with no training."""
