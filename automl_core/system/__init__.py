"""Plumbing: whole-file writes, installed versions, and CSV that spreadsheets open safely."""
