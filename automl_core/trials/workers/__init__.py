"""Processes that run jobs, and can be killed when one overruns."""
