"""A page's figures and tables as files of their own."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from automl_core.errors import InputError, warn
from automl_core.report.parts import Drawing, Interval, Page, PValue, Table
from automl_core.system.spreadsheet import csv_bytes

_FORMS = ("svg", "pdf", "png")


def export(page: Page, others: Mapping[str, bytes], folder: Path, option: str) -> list[Path]:
    """Write each part's numbers as CSV, each figure in every form, and the `others`, by name.

    Nothing is written if any of the files exists. `option` is what named the `folder`.
    """
    tables = (part.table for part in page.parts())
    files = {f"{each.name}.csv": csv_bytes(_frame(each)) for each in tables if each.header}
    files |= others
    drawings = [part for part in page.parts() if isinstance(part, Drawing)]
    images = [f"{part.name}.{form}" for part in drawings for form in _FORMS]
    try:
        if taken := next((name for name in (*files, *images) if (folder / name).exists()), None):
            raise InputError(
                f"{folder / taken} exists already. Give {option} a new or empty folder."
            )
        folder.mkdir(parents=True, exist_ok=True)
        files |= zip(images, _drawn(drawings), strict=True)
        for name, content in files.items():
            with (folder / name).open("xb") as file:
                file.write(content)
    except OSError as error:
        raise InputError(
            f"Cannot write to {folder}: {error.strerror}. Give {option} another folder."
        ) from None
    return [folder / name for name in files]


def _drawn(drawings: Sequence[Drawing]) -> list[bytes]:
    from automl_core.report.figures import as_files

    drawn = [as_files(part, _FORMS) for part in drawings]
    if lacking := sorted({letter for _, letters in drawn for letter in letters}):
        warn(
            f"matplotlib knows of no font with {''.join(lacking)[:10]!r}, so the PDF and PNG "
            "figures show boxes there. Use the SVG, or install such a font and delete "
            "matplotlib's cache."
        )
    return [content for contents, _ in drawn for content in contents]


def _frame(table: Table) -> pd.DataFrame:
    header, columns = zip(*_columns(table), strict=True)
    return pd.DataFrame(list(zip(*columns, strict=True)), columns=list(header), dtype=object)


def _columns(table: Table) -> Iterator[tuple[str, list[Any]]]:
    """A column of intervals becomes three of numbers."""
    for title, *cells in zip(table.header, *table.rows, strict=True):
        if not any(isinstance(cell, Interval) for cell in cells):
            yield title, [float(c) if isinstance(c, PValue) else c for c in cells]
            continue
        yield title, [cell.value if isinstance(cell, Interval) else cell for cell in cells]
        for end in ("low", "high"):
            yield f"{title}: {end}", [getattr(cell, end, None) for cell in cells]
