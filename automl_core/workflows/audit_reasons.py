"""Why a row is on an audit's list, in words that an investigator can act on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from automl_core.history.past import Finding
from automl_core.table import Schema
from automl_core.table.cells import spellings
from automl_core.table.columns import Category, Number
from automl_core.table.names import match_names

REASONS = 3
# Of the row's largest contribution. Naming a column with less would send the reader astray.
_LEAST_SHARE = 0.05
# A number against its entity's usual one says more than the bare number, and holds that too. So
# history speaks for a column even with this share of the evidence of the column's own value.
_HISTORY_PREFERRED_AT = 0.25
_LONGEST_VALUE = 40


@dataclass(frozen=True, eq=False)
class Reasons:
    """
    Attributes:
        cells: The listed rows, as text.
        contributions: Per row, a column for each of the user's.
        evidence: Per row, the weight of evidence of each native column.
        findings: History's columns for these rows, which are the last native ones.
        typical: By column, a usual value as text.
    """

    schema: Schema
    cells: pd.DataFrame
    contributions: pd.DataFrame
    evidence: np.ndarray
    findings: Sequence[Finding]
    typical: dict[str, str]

    def as_columns(self) -> dict[str, list]:
        """The columns that raise each row's probability most. A row may have fewer than three."""
        names, amounts = self.contributions.columns.tolist(), self.contributions.to_numpy()
        spelled = match_names(names, self.cells.columns.tolist())
        least = np.maximum(_LEAST_SHARE * amounts.max(axis=1), 1e-6)
        figures: dict[str, list] = {}
        words: dict[str, list] = {}
        for place, ranked in enumerate(np.argsort(-amounts, kind="stable").T[:REASONS], start=1):
            reasons = [
                self._reason(row, names[column], spelled[names[column]], amounts[row, column])
                if amounts[row, column] >= least[row]
                else ("", "", np.nan, "", "")
                for row, column in enumerate(ranked)
            ]
            for part, key in enumerate(("column", "value", "contribution", "typical", "reason")):
                (figures if part < 3 else words)[f"{key}_{place}"] = [
                    each[part] for each in reasons
                ]
        return figures | words

    def _reason(
        self, row: int, name: str, spelled: str, amount: float
    ) -> tuple[str, str, float, str, str]:
        value, typical = self.cells[spelled].iloc[row], self.typical.get(name, "")
        shown = f"{value[:_LONGEST_VALUE]}…" if len(value) > _LONGEST_VALUE else value or "(empty)"
        usual = f", typically {typical[:_LONGEST_VALUE]}" if typical not in ("", value) else ""
        sentence = self._from_history(row, name) or f"{spelled} = {shown}{usual}"
        return spelled, value, amount, typical, sentence

    def _from_history(self, row: int, name: str) -> str:
        """The words of the strongest history column that is credited to this one, if any is."""
        evidence = np.where(np.equal(self.schema.sources, name), self.evidence[row], -np.inf)
        own, recalled = np.split(evidence, [len(evidence) - len(self.findings)])
        if recalled.max(initial=0) <= _HISTORY_PREFERRED_AT * own.max(initial=0):
            return ""
        return self.findings[int(recalled.argmax())].words(row)


def typical_values(schema: Schema, sample: pd.DataFrame) -> dict[str, str]:
    """Each number's rounded median in training, and each category's commonest level there.

    A pipeline keeps only digests of levels, so the spelling is looked for in `sample`.
    """
    typical, found = {}, match_names(schema.inputs, sample.columns.tolist())
    for column in schema.columns:
        profile = schema.profiles.get(column.name)
        if profile and isinstance(column, Number) and np.isfinite(profile.quantiles).all():
            median = profile.quantile(0.5)
            typical[column.name] = np.format_float_positional(median, trim="-")
        elif profile and isinstance(column, Category) and profile.levels:
            cells = sample[found[column.name]]
            commonest = column.encode(cells)[:, 0] == profile.levels[int(np.argmax(profile.shares))]
            typical[column.name] = "".join(spellings(cells[commonest].iloc[:1])[1])
    return typical
