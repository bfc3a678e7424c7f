"""The colours of a heat map, which are the same in a page's table and in a figure."""

import numpy as np

from automl_core.report.parts import Heatmap

_LIGHTEST, _DARKEST = np.array([247, 250, 254]), np.array([30, 84, 150])
SHADES = [
    "#{:02x}{:02x}{:02x}".format(*colour)
    for colour in np.linspace(_LIGHTEST, _DARKEST, 16).round().astype(int)
]
FIRST_DARK = 10  # From this shade on, white text is the easier to read.


def shade_levels(part: Heatmap) -> np.ndarray:
    """Each cell's place in `SHADES`."""
    return (np.nan_to_num(part.shades).clip(0, 1) * (len(SHADES) - 1)).round().astype(int)
