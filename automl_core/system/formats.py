"""The versions of stored pipelines and run folders, and the way from each to the next.

Stored state is plain data, and all of it is read through `upgraded`. A new field needs no
migration if its default is what older files meant.
"""

from collections.abc import Callable
from typing import Any, Literal

from automl_core.errors import InputError

FORMAT_VERSION = 2

type Stored = dict[str, Any]
type Kind = Literal["pipeline", "run"]

# Each turns the state of that version into the state of the next.
_MIGRATIONS: dict[tuple[Kind, int], Callable[[Stored], Stored]] = {}


def stamped(state: Stored) -> Stored:
    return {"format_version": FORMAT_VERSION, **state}


def upgraded(kind: Kind, stored: Stored) -> Stored:
    """What any release `stamped`, as this release would have written it, without the stamp."""
    state = dict(stored)
    written_as = state.pop("format_version")
    if written_as > FORMAT_VERSION:
        raise InputError(f"This {kind} was made by a later release. Upgrade imbalanced-automl.")
    for version in range(written_as, FORMAT_VERSION):
        if migrate := _MIGRATIONS.get((kind, version)):
            state = migrate(state)
    return state
