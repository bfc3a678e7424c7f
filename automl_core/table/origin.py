"""What a frame remembers of its file, as keys of `DataFrame.attrs`. Its columns inherit them."""

# True if the file had no types of its own, so that a label written as 1 is a number.
FROM_TEXT = "automl_from_text"
# The file's decimal mark, if it shows one. Its numbers have been respelled with a point.
DECIMAL = "automl_decimal"
# The exceptions: columns that were kept as written, and still have a decimal comma.
DECIMAL_COMMA = "automl_decimal_comma"
# Whether the file writes 1 February as 01/02, if any of its dates shows that.
DAY_FIRST = "automl_day_first"
# Choices that were made while reading, in sentences for the user.
NOTES = "automl_notes"
# `trained.Conventions`, as JSON: pandas copies `attrs` for every column, and text costs nothing.
CONVENTIONS = "automl_conventions"

KEYS = (FROM_TEXT, DECIMAL, DECIMAL_COMMA, DAY_FIRST, NOTES, CONVENTIONS)
