"""What features and students implement and are handed. Models and samplers have `learning.py`."""
