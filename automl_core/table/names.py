"""Matching column names, whatever their letter case and spacing."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

import pandas as pd

from automl_core.errors import InputError, unknown_name
from automl_core.table.cells import fold


def find_column(frame: pd.DataFrame, name: str) -> str:
    """The column that the user means by `name`."""
    found = match_names([name], frame.columns.tolist())
    if name not in found:
        raise unknown_name("column", name, frame.columns)
    return found[name]


def match_names(wanted: Sequence[str], present: Sequence[str]) -> dict[str, str]:
    """For each wanted name that is present, its spelling there. Exact matches come first."""
    exact = set(wanted).intersection(present)
    found = {name: name for name in wanted if name in exact}
    if len(found) == len(wanted):
        return found
    spare: dict[str, list[str]] = {}
    for name in present:
        if name not in exact:
            spare.setdefault(_key(name), []).append(name)
    for name in wanted:
        if name not in exact and len(spare.get(_key(name), ())) == 1:
            found[name] = spare.pop(_key(name))[0]
    return found


def _key(name: object) -> str:
    return re.sub(r"[ _]", "", fold(str(name)))


def check_distinct(names: Iterable[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise InputError(f"{count} columns are named {name!r}. Give each its own name.")


def listed(names: Sequence[object], most: int = 5) -> str:
    """A few names, quoted, for a message."""
    shown = ", ".join(repr(name) for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def kept_columns(table: pd.DataFrame, keep: Sequence[str], beside: Sequence[str]) -> pd.DataFrame:
    """The `--keep` columns, under names that the output's own columns leave free."""
    found = list(dict.fromkeys(find_column(table, name) for name in keep))
    return table[found].set_axis(input_names(found, beside), axis=1)


def input_names(names: Sequence[str], taken: Sequence[str]) -> list[str]:
    """Each name, or if it is `taken`, that name with `input_` in front until it is free."""
    free: list[str] = []
    for name in names:
        shown = name
        while shown in taken or (shown != name and shown in (*names, *free)):
            shown = f"input_{shown}"
        free.append(shown)
    return free
