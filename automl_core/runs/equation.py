"""A logistic student as an equation in the user's own units and level names."""

from collections.abc import Iterator, Sequence

import numpy as np

from automl_core.interfaces.teaching import Equation
from automl_core.pipeline import Pipeline
from automl_core.prediction.single import SingleModel
from automl_core.runs.folder import Run
from automl_core.runs.level_names import level_names
from automl_core.system.terminal import printable
from automl_core.table import Schema
from automl_core.table.columns import Date, Number

FILE_NAME = "equation.txt"
_DATE_UNITS = (
    "A date's time is in days since 1970-01-01, its weekday counts from 0 for Monday, and its "
    "hour has a fraction."
)


def equation_text(run: Run, pipeline: Pipeline) -> str | None:
    """What the pipeline computes, its calibration included. `None` if it is no equation."""
    if run.manifest.teacher is None:
        return None
    single = SingleModel.of(pipeline.state)
    if not hasattr(single.predictor, "equation"):
        return None
    equation: Equation = single.predictor.equation()
    logits = np.vstack([equation.intercepts, equation.coefficients])
    # A calibration scales all the logits alike, and shifts each.
    for calibration in single.calibrations:
        logits = calibration.slope * logits
        logits[0] += calibration.bias

    names, counts = pipeline.labels.names, run.task.class_counts
    base = 1 - pipeline.state.audited[0] if len(names) == 2 else int(counts.argmax())
    terms = list(_terms(run, pipeline.schema, single.encoder.names, equation))
    blocks = [
        _block(f"ln(P({name}) / P({names[base]}))", logits[:, code] - logits[:, base], terms)
        for code, name in enumerate(names)
        if code != base
    ]
    notes = [
        "[A condition] counts as 1 where it holds, and otherwise as 0.",
        "An odds ratio is for one unit more of a number, or for a condition against its absence.",
        "A level with no term, or one that training never saw, counts as the commonest level.",
    ]
    if any(isinstance(column, Date) for column in pipeline.schema.used):
        notes.append(_DATE_UNITS)
    return "\n\n".join([*blocks, "\n".join(notes)]) + "\n"


def _block(left: str, logits: np.ndarray, terms: list[tuple[str, str]]) -> str:
    """Eight digits, as a small coefficient may multiply a large number."""
    intercept, *coefficients = logits
    sums = [
        printable(f"  {'-' if value < 0 else '+'} {abs(value):.8g} * {term}")
        for value, (term, _) in zip(coefficients, terms, strict=True)
    ]
    with np.errstate(over="ignore"):
        ratios = np.exp(coefficients)
    width = max(map(len, sums), default=0)
    lines = [
        f"{line:{width}}   odds ratio {_ratio(ratio)}{printable(remark)}"
        for line, ratio, (_, remark) in zip(sums, ratios, terms, strict=True)
    ]
    return "\n".join([printable(f"{left} = {intercept:.8g}"), *lines])


def _ratio(ratio: float) -> str:
    """With enough digits to show how it differs from 1."""
    zeros = -int(np.floor(np.log10(np.clip(abs(ratio - 1), 1e-12, 1))))
    return f"{ratio:.{3 + zeros}g}"


def _terms(
    run: Run, schema: Schema, names: Sequence[str], equation: Equation
) -> Iterator[tuple[str, str]]:
    """Each term, and what its odds ratio is to be read with."""
    levels = level_names(run, schema)
    units = {c.name: c.unit for c in schema.used if isinstance(c, Number) and c.unit}
    for place, (column, level) in enumerate(zip(equation.columns, equation.levels, strict=True)):
        name = names[column]
        if level == Equation.GAP:
            yield f"[{name} is empty]", ""
        elif level == Equation.VALUE:
            unit = f" per {units[name]}" if name in units else ""
            # Cells are float32, in which 6.1 has no eighth digit to show.
            fill = np.format_float_positional(np.float32(equation.fills[place]), trim="-")
            yield name, f"{unit}; a gap counts as {fill}"
        else:
            own, usual = (levels[name][int(code)] for code in (level, equation.fills[place]))
            yield f"[{name} = {own}]", f" against {usual}"
