"""Choosing the few columns that a student may read, from its own fold's lesson."""

from collections.abc import Sequence

import numpy as np

from automl_core.components.relevance import ranked_columns
from automl_core.interfaces.teaching import Lesson, Student
from automl_core.learning import Context, Rows

_ROWS_TO_CHOOSE_BY = 20_000
_MOST_WEIGHED = 200  # A wider table first loses the columns that say least on their own.
_SHARE_DROPPED = 1 / 3  # Of the columns that are still too many, in one round.

# The user's columns that a native column is made from: one, or all the texts for a text's step.
Needs = Sequence[frozenset[str]]


def choose_columns(
    student: Student, lesson: Lesson, needs: Needs, most: int, context: Context
) -> list[str]:
    """At most so many of the user's columns, by dropping a few of the least useful at a time.

    Two columns that say the same both look weak at first. Once one has gone, the other does not.
    Only real rows count, since made-up ones break the ties between columns.
    """
    lesson = lesson.real.take(slice(_ROWS_TO_CHOOSE_BY))
    kept = list(dict.fromkeys(name for each in needs for name in sorted(each)))
    if len(kept) > max(most, _MOST_WEIGHED):
        kept = _best_alone(lesson, needs)[: max(most, _MOST_WEIGHED)]
    while len(kept) > most:
        columns, merit = columns_of(kept, needs), dict.fromkeys(kept, 0.0)
        merits = student.merits(lesson.select(columns), context)
        for column, value in zip(columns, merits, strict=True):
            for name in needs[column]:
                merit[name] += value / len(needs[column])
        excess = len(kept) - most
        dropped = excess if context.seconds_left <= 0 else max(1, int(_SHARE_DROPPED * excess))
        kept = sorted(kept, key=lambda name: -merit[name])[:-dropped]
    return kept


def columns_of(names: Sequence[str], needs: Needs) -> np.ndarray:
    """The native columns that can be made from these of the user's."""
    given = set(names)
    return np.flatnonzero([each <= given for each in needs])


def _best_alone(lesson: Lesson, needs: Needs) -> list[str]:
    n_classes = lesson.proba.shape[1]
    likeliest_for_its_share = (lesson.proba / lesson.proba.mean(axis=0)).argmax(axis=1)
    ranked = ranked_columns(Rows(lesson.X, likeliest_for_its_share), n_classes, None)
    return list(dict.fromkeys(name for column in ranked for name in sorted(needs[column])))
