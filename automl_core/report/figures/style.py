"""What all figures share: their look, their text and their files. Lengths are in inches."""

import io
import threading
import unicodedata
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, cast

import matplotlib
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text
from matplotlib.textpath import text_to_path
from matplotlib.ticker import MaxNLocator

INK, GREY = "#16202c", "#7b8591"
# Okabe and Ito's colours, which colour-blind readers can tell apart, less black and yellow.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
# At the width of a journal's column, 3.5 inches, the text is still over 7 points.
WIDTH, TEXT_SIZE, SMALL_TEXT = 4.2, 9, 8.5
LINE_OF_TEXT = 0.18

_FONT = "DejaVu Sans"  # It comes with matplotlib.
_PRINT_DPI, _SCREEN_DPI = 300, 100
_LONGEST_LABEL, _MOST_TICKS = 26, 6
_STYLE: dict[Any, Any] = {
    "font.size": TEXT_SIZE,
    "font.sans-serif": ["Arial", "Liberation Sans", _FONT],
    "legend.fontsize": SMALL_TEXT,
    "legend.frameon": False,
    "xtick.labelsize": SMALL_TEXT,
    "ytick.labelsize": SMALL_TEXT,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titley": 1.0,  # Or each drawing measures every tick, to make room for no title.
    "axes.formatter.useoffset": False,
    "text.parse_math": False,  # A column named "$ in, $ out" is no formula.
    "svg.fonttype": "none",
    "svg.hashsalt": "automl",  # The same figure gives the same file.
    "pdf.fonttype": 42,  # TrueType, as journals refuse Type 3 fonts.
}
# matplotlib's settings are global, so only one thread at a time may swap them.
_ONE_AT_A_TIME = threading.RLock()


@contextmanager
def house_style(fonts: Sequence[str] = ()) -> Iterator[None]:
    """Draw and save in here. The user's own settings are ignored, and then put back."""
    with _ONE_AT_A_TIME, matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update({**_STYLE, "font.family": ["sans-serif", _FONT, *fonts]})
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def new_axes(
    width: float, height: float, *, left: float, below: float, right: float = 0.15
) -> Axes:
    """Axes of this size, in a new figure with these margins.

    Margins are worked out by the caller, because matplotlib's own layouts draw a figure twice.
    """
    whole = (left + width + right, below + height + 0.12)
    box = (left / whole[0], below / whole[1], width / whole[0], height / whole[1])
    return Figure(whole).add_axes(box)


def figure_of(axes: Axes) -> Figure:
    return cast(Figure, axes.figure)


def set_round_ticks(axis: Axis, whole: bool = False) -> None:
    """Only those in view, since a tick is the dearest part of a figure to make."""
    low, high = axis.get_view_interval()
    ticks = MaxNLocator(_MOST_TICKS, steps=[1, 2, 5, 10], integer=whole).tick_values(low, high)
    axis.set_ticks([tick for tick in ticks if low <= tick <= high])


def label(text: str, most: int = _LONGEST_LABEL) -> str:
    """Text that XML can hold, cut to the width of so many Latin letters.

    The middle is what goes, as paths and long names often differ only at one end.
    """
    text = text[:most] + text[most:][-most:]
    text = "".join(letter if letter.isprintable() else " " for letter in text)
    short, kept = text, most // 2
    while _in_latin_letters(short) > most:
        short, kept = f"{text[:kept]}…{text[-kept:]}", kept - 1
    return short


def _in_latin_letters(text: str) -> int:
    return sum(1 + (unicodedata.east_asian_width(letter) in "WF") for letter in text)


def widest(texts: Iterable[str]) -> float:
    """Measured in our widest font, as a browser may choose any of them."""
    font = font_manager.FontProperties(family=[_FONT], size=SMALL_TEXT)
    measure = text_to_path.get_text_width_height_descent
    return (
        max((measure(text, font, ismath=False)[0] for text in set(texts) if text), default=0) / 72
    )


def fonts_for(figure: Figure) -> tuple[list[str], str]:
    """The installed fonts that its letters need beside ours, and the letters that none has."""
    texts = "".join(each.get_text() for each in figure.findobj(Text))
    ours = FT2Font(font_manager.findfont(_FONT))
    lacking = {
        letter for letter in texts if not (letter.isspace() or ours.get_char_index(ord(letter)))
    }
    fonts = []
    for entry in sorted(font_manager.fontManager.ttflist, key=lambda entry: entry.name):
        if not lacking:
            break
        if entry.name.startswith("Last Resort"):  # It has a box for every letter.
            continue
        with suppress(OSError, RuntimeError):  # matplotlib's list outlives a font that is removed.
            font = FT2Font(entry.fname)
            if found := {letter for letter in lacking if font.get_char_index(ord(letter))}:
                fonts.append(entry.name)
                lacking -= found
    return fonts, "".join(sorted(lacking))


def saved(figure: Figure, form: str, title: str) -> bytes:
    undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(form, {})
    file, dpi = io.BytesIO(), _SCREEN_DPI if form == "svg" else _PRINT_DPI
    figure.savefig(file, format=form, dpi=dpi, metadata={"Title": label(title, 200), **undated})
    return file.getvalue()
