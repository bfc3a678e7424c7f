import numpy as np
from automl_partition import automl_samplers
from automl_partition.sampler import Partition
from sklearn.naive_bayes import GaussianNB

from automl_core import ClassifierLearner, Context, Features, Fold, Rows, panels_of
from automl_core.testing import parametrize_with_checks


@parametrize_with_checks(automl_samplers())
def test_conforms(check):
    check()


def test_each_common_row_trains_one_model_and_each_rare_row_all():
    rows = Rows(Features.fit(np.arange(50.0)[:, None]), np.repeat([0, 1], [40, 10]))
    uses = np.zeros(50)

    class Counting:
        def fit_folds(self, folds, context):
            uses[folds[0].train.X.native[:, 0].astype(int)] += 1
            return ClassifierLearner(GaussianNB()).fit_folds(folds, context)

    learner = Partition(max_parts=8).wrap(Counting())
    (predictor,) = learner.fit_folds([Fold(rows)], Context(n_classes=2))
    assert uses.tolist() == [1] * 40 + [4] * 10
    assert np.shape(panels_of(predictor, rows, ["ok", "fraud"])[0].values) == (4, 2)
