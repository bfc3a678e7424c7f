"""Whether the probabilities of one class come true, in the figures that clinical papers give."""

import numpy as np

from automl_core.components.odds import from_log_odds, log_odds
from automl_core.validation.sample import Figure, Sample, Z, figure, no_figure

# With no risk at all, an event would be infinitely more than was expected.
_SUREST = 1e-12
_MOST_STEPS, _SETTLED = 100, 1e-8
# On the scale of log-odds, a longer step of Newton's method may overshoot.
_LONGEST_STEP = 2.0
# A Poisson count with this mean is 0 one time in forty.
_MOST_EXPECTED_OF_NONE = 3.689


def calibration(event: np.ndarray, risk: np.ndarray, sample: Sample) -> dict[str, Figure]:
    """`slope` and `observed_to_expected` are ideally 1, and `intercept` 0.

    The slope is that of a logistic regression of the events on the log-odds of their `risk`. The
    intercept is fitted with that slope held at 1 ("calibration in the large").
    """
    risk = risk.astype(float).clip(_SUREST, 1 - _SUREST)
    odds, ones = log_odds(risk), np.ones(len(risk))
    counted = sample.weight > 0
    of_events, of_others = odds[counted & event], odds[counted & ~event]
    if not (len(of_events) and len(of_others)):
        slope = intercept = no_figure("it needs rows both in and out of the class")
    else:
        intercept = _last_coefficient(ones[None], odds, event, sample)
        if of_events.min() < of_others.max() and of_others.min() < of_events.max():
            slope = _last_coefficient(np.stack([ones, odds]), 0 * odds, event, sample)
        else:
            slope = no_figure(
                "the probabilities in and out of the class do not overlap, or never vary"
            )
    ratio = _observed_to_expected(event, risk, sample)
    return {"slope": slope, "intercept": intercept, "observed_to_expected": ratio}


def _last_coefficient(
    terms: np.ndarray, offset: np.ndarray, event: np.ndarray, sample: Sample
) -> Figure:
    """Of a logistic regression with a row of `terms` per coefficient, with Wald's interval."""
    coefficients = np.zeros(len(terms))
    for _ in range(_MOST_STEPS):
        fitted = from_log_odds(offset + coefficients @ terms)
        covariance = np.linalg.pinv(terms * (sample.weight * fitted * (1 - fitted)) @ terms.T)
        step = covariance @ (terms @ (sample.weight * (event - fitted)))
        if (length := np.abs(step).max()) < _SETTLED:
            break
        coefficients += step * min(1, _LONGEST_STEP / length)
    else:
        return no_figure("its regression does not settle on these rows")
    if not sample.plain:  # The sandwich estimate, which allows for weights and groups.
        pulls = np.array([sample.totals(term * (event - fitted)) for term in terms])
        covariance = covariance @ pulls @ pulls.T @ covariance
    value, half = coefficients[-1], Z * np.sqrt(covariance[-1, -1])
    return figure(value, value - half, value + half)


def _observed_to_expected(event: np.ndarray, risk: np.ndarray, sample: Sample) -> Figure:
    if not sample.weight.any():
        return no_figure("these rows have no weight")
    (observed, error), (expected, _) = sample.mean(event), sample.mean(risk)
    if not observed:
        return figure(0, 0, _MOST_EXPECTED_OF_NONE / (expected * len(risk)))
    ratio, factor = observed / expected, np.exp(Z * error / observed)
    return figure(ratio, ratio / factor, ratio * factor)
