"""Deciding what to try next, and keeping to the budget."""
