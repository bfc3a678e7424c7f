"""The statistics that a reviewer asks for: of one pipeline on new rows, and of many runs."""
