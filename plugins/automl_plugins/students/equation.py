"""A logistic equation in the columns' own units, as a student.

It learns from the real rows alone. Made-up rows loosen the ties between columns, so odds ratios
fitted to them would describe no real population.
"""

from dataclasses import asdict, dataclass, replace
from itertools import count
from typing import Any

import numpy as np

from automl_core import Context, Drawn, Equation, Features, Graph, Lesson
from automl_plugins.models.logits import (
    draw_probabilities,
    outputs_of,
    prior_logits,
    probabilities,
)

_LEAST_ROWS_IN_LEVEL = 5  # A rarer level's term would be noise, and would name those few rows.
_MOST_LEVELS = 100
_PENALTY = 0.5  # In rows' worth of evidence that a level, or a number's deviation, does nothing.
_LEAST_ITERATIONS, _MOST_ITERATIONS = 40, 500


@dataclass(frozen=True, eq=False)
class LogisticEquation:
    """`fields` are those of an `Equation`."""

    fields: dict[str, np.ndarray]

    def equation(self) -> Equation:
        return Equation(**self.fields)

    def predict_proba(self, X: Features) -> np.ndarray:
        own = self.equation()
        return probabilities(own.terms(X.native) @ own.coefficients + own.intercepts)

    def draw(self, graph: Graph, X: Drawn) -> str:
        own = self.equation()
        cells = graph.columns(X.native, own.columns)
        is_level = graph.op("Equal", cells, own.levels.astype(np.float32))
        holds = [graph.cast(each, np.float32) for each in (graph.op("IsNaN", cells), is_level)]
        flags = graph.op("Where", own.levels == Equation.GAP, *holds)
        values = graph.filled(cells, own.fills.astype(np.float32))
        terms = graph.op("Where", own.levels == Equation.VALUE, values, flags)
        sums = graph.op("MatMul", graph.cast(terms, np.float64), own.coefficients)
        return draw_probabilities(graph, graph.op("Add", sums, own.intercepts), len(own.intercepts))


@dataclass(frozen=True, eq=False)
class _Fit:
    """`design` has a column of ones, then the terms less `centres` and divided by `scales`."""

    terms: Equation
    design: np.ndarray
    centres: np.ndarray
    scales: np.ndarray
    weight: np.ndarray
    theta: np.ndarray


class EquationStudent:
    def learn(self, lesson: Lesson, context: Context) -> LogisticEquation:
        fit = _fit(lesson.real, context)
        theta = fit.theta if fit.theta.shape[1] > 1 else fit.theta * [0, 1]
        coefficients = theta[1:] / fit.scales[:, None]
        intercepts = theta[0] - fit.centres @ coefficients
        own = replace(fit.terms, coefficients=coefficients, intercepts=intercepts)
        return LogisticEquation(asdict(own))

    def merits(self, lesson: Lesson, context: Context) -> np.ndarray:
        """Wald's statistic for each column's terms, less the 1 that each term gets by chance."""
        fit, merits = _fit(lesson.real, context), np.zeros(len(lesson.X.levels))
        proba = outputs_of(probabilities(fit.design @ fit.theta))
        for theta, chance in zip(fit.theta.T, proba.T, strict=True):
            information = (fit.design.T * fit.weight * chance * (1 - chance)) @ fit.design
            covariance = np.linalg.inv(information + _PENALTY * np.eye(len(theta)))
            for column in np.unique(fit.terms.columns):
                own = 1 + np.flatnonzero(fit.terms.columns == column)
                statistic = theta[own] @ np.linalg.solve(covariance[np.ix_(own, own)], theta[own])
                merits[column] += statistic - len(own)
        return merits


def _terms(X: Features) -> Equation:
    """The terms that these rows call for, with no coefficients yet."""
    medians = dict(zip(X.encoder.numeric, X.encoder.scales[2], strict=True))
    found: list[tuple[int, int, float]] = []
    for column, cells in enumerate(X.native.T):
        gaps = np.isnan(cells)
        if column in medians:
            found.append((column, Equation.VALUE, medians[column]))
        elif not gaps.all():
            counts = np.bincount(cells[~gaps].astype(np.intp))
            usual, *others = np.argsort(-counts, kind="stable")[: _MOST_LEVELS + 1].tolist()
            found += [(column, n, usual) for n in others if counts[n] >= _LEAST_ROWS_IN_LEVEL]
        if gaps.sum() >= _LEAST_ROWS_IN_LEVEL:
            found.append((column, Equation.GAP, 0))
    columns, levels, fills = np.array(found, float).reshape(-1, 3).T
    return Equation(columns.astype(np.intp), levels.astype(np.intp), fills, fills[:0], fills[:0])


def _fit(lesson: Lesson, context: Context) -> _Fit:
    from scipy.optimize import minimize  # Predicting needs no SciPy.

    terms = _terms(lesson.X)
    values = terms.terms(lesson.X.native)
    centres, deviations = values.mean(axis=0), values.std(axis=0)
    scales = np.where((terms.levels == Equation.VALUE) & (deviations > 0), deviations, 1.0)
    design = np.column_stack([np.ones(len(values)), (values - centres) / scales])
    weight, start = lesson.real_weight / lesson.real_weight.mean(), prior_logits(lesson.proba)
    penalty = np.append(0.0, np.full(len(scales), _PENALTY))[:, None]

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        theta = flat.reshape(-1, len(start))
        proba = probabilities(design @ theta)
        misfit = -(weight @ (lesson.proba * np.log(proba + 1e-300))).sum()
        slope = design.T @ (weight[:, None] * outputs_of(proba - lesson.proba)) + penalty * theta
        return misfit + (penalty * theta**2).sum() / 2, slope.ravel()

    iterations = count(1)

    def stop_when_late(_: Any) -> None:
        if next(iterations) >= _LEAST_ITERATIONS and context.seconds_left <= 0:
            raise StopIteration

    first = np.append(start, np.zeros(len(scales) * len(start)))
    options = {"maxiter": _MOST_ITERATIONS}
    best = minimize(
        loss, first, jac=True, method="L-BFGS-B", callback=stop_when_late, options=options
    )
    return _Fit(terms, design, centres, scales, weight, best.x.reshape(-1, len(start)))
