"""How much each column gives a small LightGBM model, for the host's column selection."""

import numpy as np

from automl_core import Rows
from automl_plugins.models.libraries import needing_openmp

with needing_openmp():
    import lightgbm

_MOST_TREES = 150  # Over all classes, since each round grows a tree for each.
_LEAST_ROUNDS, _MOST_ROUNDS = 3, 30


def column_gains(rows: Rows, columns: np.ndarray, n_classes: int) -> np.ndarray:
    many = {"objective": "multiclass", "num_class": n_classes}
    params = {
        **({"objective": "binary"} if n_classes == 2 else many),
        "num_leaves": 8,
        "learning_rate": 0.2,
        "lambda_l2": 1.0,
        "max_bin": 31,
        "min_data_in_leaf": min(20, max(1, len(rows) // 20)),
        "force_col_wise": True,
        "num_threads": 1,
        "verbosity": -1,
    }
    dataset = lightgbm.Dataset(rows.X.native[:, columns], rows.y, weight=rows.weight)
    rounds = max(_LEAST_ROUNDS, min(_MOST_ROUNDS, _MOST_TREES // n_classes))
    return lightgbm.train(params, dataset, rounds).feature_importance("gain")
