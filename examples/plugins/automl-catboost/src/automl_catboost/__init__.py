"""CatBoost as a model of imbalanced-automl."""

from automl_core import Float, Int, ModelSpec, Start, hookimpl


@hookimpl
def automl_models() -> list[ModelSpec]:
    return [
        ModelSpec(
            name="catboost",
            summary="Boosted symmetric trees with target statistics for categories",
            target="automl_catboost.model:CatBoost",
            space={
                "depth": Int(2, 8, default=5),
                "learning_rate": Float(0.02, 0.3, log=True, default=0.12),
                "l2_leaf_reg": Float(0.5, 30.0, log=True, default=3.0),
            },
            starts=[Start(cost=6.0, priority=10)],
        )
    ]
