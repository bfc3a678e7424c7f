"""Samplers: each turns a learner into one that trains on other rows or weights."""
