"""Each statistic against an independent implementation."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats
from sklearn.metrics import confusion_matrix
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint

from automl_core.validation.benefit import net_benefit
from automl_core.validation.calibration import calibration
from automl_core.validation.ranks import holm, rank_methods, tied_spans
from automl_core.validation.sample import Sample

ROWS = 800


def plain(rows=ROWS):
    return Sample(np.ones(rows), np.arange(rows))


def miscalibrated(seed, slope=0.7, shift=0.4):
    rng = np.random.default_rng(seed)
    odds = rng.normal(-2.5, 1.5, ROWS)
    return rng.random(ROWS) < special.expit(shift + slope * odds), special.expit(odds)


def fitted(event, risk, weight=None, **covariance):
    """The three figures by statsmodels."""
    odds, y, ones = special.logit(risk), event.astype(float), np.ones(len(risk))
    options = {"family": sm.families.Binomial(), "var_weights": weight}
    slope = sm.GLM(y, sm.add_constant(odds), **options).fit(**covariance)
    intercept = sm.GLM(y, ones, offset=odds, **options).fit(**covariance)
    expected = ones * np.log(np.average(risk, weights=weight))
    ratio = sm.GLM(y, ones, sm.families.Poisson(), offset=expected, var_weights=weight)
    ratio = ratio.fit(**(covariance or {"cov_type": "HC0"}))
    ends = ([fit.params[-1], *fit.conf_int()[-1]] for fit in (slope, intercept, ratio))
    found = dict(zip(("slope", "intercept", "observed_to_expected"), ends, strict=True))
    return found | {"observed_to_expected": np.exp(found["observed_to_expected"])}


def assert_agree(ours, theirs):
    assert ours.keys() == theirs.keys()
    for name, figure in ours.items():
        assert list(figure.values()) == pytest.approx(list(theirs[name]), abs=1e-4), name


@pytest.mark.parametrize(("slope", "shift"), [(1, 0), (0.3, -2), (3, 6)])
def test_calibration_is_statsmodels(slope, shift):
    event, risk = miscalibrated(0, slope, shift)
    assert_agree(calibration(event, risk, plain()), fitted(event, risk))


@pytest.mark.filterwarnings("ignore:cov_type not fully supported")
def test_calibration_of_weighted_groups_has_statsmodels_robust_intervals():
    event, risk = miscalibrated(1)
    weight, unit = np.random.default_rng(0).gamma(2, size=ROWS), np.argsort(event).argsort() // 4
    clusters = {"cov_type": "cluster", "cov_kwds": {"groups": unit, "use_correction": False}}
    assert_agree(
        calibration(event, risk, Sample(weight, unit)), fitted(event, risk, weight, **clusters)
    )


def test_calibration_says_why_it_has_no_figure():
    risk = np.linspace(0, 1, ROWS)
    apart = calibration(risk > 0.8, risk, plain())
    assert "do not overlap" in apart["slope"]["reason"]
    assert apart["intercept"]["high"] < 0
    none = calibration(risk > 2, risk / 100, plain())
    assert "in and out of the class" in none["intercept"]["reason"]
    assert none["observed_to_expected"]["high"] == pytest.approx(stats.chi2.ppf(0.975, 2) / 8, 1e-3)


@given(st.integers(1, 60), st.floats(0, 1))
def test_a_share_has_wilsons_interval_in_which_copies_of_a_row_count_once(rows, share):
    hit = np.arange(rows) < round(share * rows)
    expected = [hit.mean(), *proportion_confint(hit.sum(), rows, method="wilson")]
    for copies in (1, 3):
        sample = Sample(np.ones(rows * copies), np.arange(rows).repeat(copies))
        found = sample.share(hit.repeat(copies), np.ones(rows * copies, bool))
        assert list(found.values()) == pytest.approx(expected, abs=1e-9)


def test_net_benefit_is_that_of_scikit_learns_counts():
    (event, risk), thresholds = miscalibrated(2), np.array([0, 0.05, 0.3])
    found = net_benefit(event, risk, thresholds, plain()).T
    for threshold, (value, low, high) in zip(thresholds, found, strict=True):
        (_, alarms), (_, hits) = confusion_matrix(event, risk >= threshold, normalize="all")
        cost = threshold / (1 - threshold)
        assert value == pytest.approx(hits - cost * alarms)
        error = (
            np.sqrt(
                stats.multinomial(ROWS, [hits, alarms, 1 - hits - alarms]).cov()[:2, :2]
                @ [1, -cost]
                @ [1, -cost]
            )
            / ROWS
        )
        assert (low, high) == pytest.approx(stats.norm.interval(0.95, value, error))


@given(st.lists(st.floats(0, 1), min_size=1, max_size=8))
def test_holms_correction_is_statsmodels(p_values):
    assert holm(np.array(p_values)) == pytest.approx(multipletests(p_values, method="holm")[1])


@pytest.mark.parametrize("sign", [1, -1])
def test_ranks_and_their_tests_are_scipys(sign):
    rng = np.random.default_rng(0)
    scores = pd.DataFrame(rng.normal([0, 0.5, 1, 2], size=(14, 4)), columns=list("abcd"))
    scores.iloc[0, :2] = 0.25
    found = rank_methods(scores, sign)
    ranks = stats.rankdata(-sign * scores, axis=1).mean(axis=0)
    assert found["mean_ranks"] == pytest.approx(dict(zip("abcd", ranks, strict=True)))
    assert list(found["friedman"].values()) == pytest.approx(
        stats.friedmanchisquare(*scores.T.values)
    )
    # Demšar's tables give 2.569 for four methods.
    assert found["critical_difference"] == pytest.approx(2.569 * np.sqrt(20 / 84), abs=1e-3)
    pairs = pd.DataFrame(found["pairs"])
    first, second = scores[pairs["first"]].values, scores[pairs["second"]].values
    raw = [stats.wilcoxon(*both).pvalue for both in zip(first.T, second.T, strict=True)]
    assert pairs["p_holm"].tolist() == pytest.approx(multipletests(raw, method="holm")[1])
    assert pairs["mean_difference"].tolist() == pytest.approx((first - second).mean(axis=0))
    assert pairs["wins"].tolist() == (sign * (first - second) > 0).sum(axis=0).tolist()


def test_methods_that_always_tie_do_not_differ():
    found = rank_methods(pd.DataFrame(np.ones((5, 3)), columns=list("abc")), 1)
    assert {found["friedman"]["p_value"], *(pair["p_holm"] for pair in found["pairs"])} == {1}


def test_a_bar_joins_each_longest_run_within_the_critical_difference():
    assert tied_spans([1.0, 1.5, 1.9, 2.7, 4.5], 1.0) == [(0, 2), (2, 3)]
