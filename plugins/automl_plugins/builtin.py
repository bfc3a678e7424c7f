"""Registers the built-in components, exactly as a third party's entry point would."""

from typing import Any

from automl_core import FeatureSpec, MetricSpec, ModelSpec, SamplerSpec, hookimpl, parse_component
from automl_search_spaces import component_space

# Neighbour searches and kernels grow faster than the number of rows.
_QUADRATIC = 20_000
_ALL_PAIRS = 10_000  # For those that find the neighbours of every row, not only of the rare ones.
# Past these, further rows do more for boosting than for a forest or a linear model.
_FOREST_ROWS, _LINEAR_ROWS = 10_000, 20_000
_ATTENTION_ROWS = 20_000  # These networks take ten times as long for a row as the others do.
# A booster grows a tree for each class, and any other tree counts each class in every node.
_TREES: dict[str, Any] = {"input": "native", "class_exponent": 0.8}
# A row visits little of a large tree. A small tree of scikit-learn's is stored in few bytes.
_LARGE_TREES, _MASKED_TREES, _PACKED_TREES = 0.012, 0.007, 0.15
_GAINS = "automl_plugins.models.lightgbm_gains:column_gains"


def _tunable(kind: str, name: str, target: str, summary: str) -> dict[str, Any]:
    target = f"automl_plugins{target}" if target.startswith(".") else target
    space = parse_component(component_space(kind, name))
    return {"name": name, "target": target, "summary": summary, **space}


def _feature(name: str, target: str, summary: str, **options: Any) -> FeatureSpec:
    return FeatureSpec(**_tunable("feature", name, target, summary), **options)


def _sampler(name: str, target: str, summary: str, **options: Any) -> SamplerSpec:
    return SamplerSpec(**_tunable("sampler", name, target, summary), **options)


def _model(name: str, target: str, summary: str, **options: Any) -> ModelSpec:
    return ModelSpec(**_tunable("model", name, target, summary), **options)


def _student(target: str, by_default: bool = True) -> dict[str, Any]:
    return {"student": f"automl_plugins.students.{target}", "default_student": by_default}


def _metric(name: str, takes: Any, summary: str, maximize: bool = True, **rest: Any) -> MetricSpec:
    function = "mean_average_precision" if name == "map" else name
    target = f"automl_plugins.metrics.{takes}:{function}"
    return MetricSpec(
        name=name, target=target, summary=summary, takes=takes, maximize=maximize, **rest
    )


# One component a line reads best.
# ruff: noqa: E501
# fmt: off
@hookimpl
def automl_features() -> list[FeatureSpec]:
    return [
        _feature("words", ".features.words:Words", "What a text's word and character n-grams say", needs="text", optional=False),
        _feature("embeddings", ".features.embeddings:Embeddings", "A pretrained sentence model's view of text", needs="text", optional=False, by_default=False),
        _feature("crosses", ".features.crosses:Crosses", "Class rates of levels and their combinations"),
        _feature("arithmetic", ".features.arithmetic:Arithmetic", "Ratios, differences and products, and the time between dates", needs="numbers"),
        FeatureSpec(name="history", target="automl_plugins.features.history:HistoryColumns", summary="What each --entity did before this row", needs="history", optional=False),
    ]


@hookimpl
def automl_samplers() -> list[SamplerSpec]:
    return [
        _sampler("none", ".samplers.weights:Unchanged", "The rows as they are"),
        _sampler("class_weight", ".samplers.weights:ClassWeight", "Heavier weights for rare classes"),
        _sampler("random_under", ".samplers.resampling:random_under", "Drops random rows of large classes"),
        _sampler("random_over", ".samplers.resampling:random_over", "Repeats random rows of rare classes"),
        _sampler("smote", ".samplers.resampling:smote", "New rare rows between neighbours", max_rows=_QUADRATIC),
        _sampler("borderline_smote", ".samplers.resampling:borderline_smote", "SMOTE near the class border", max_rows=_QUADRATIC),
        _sampler("adasyn", ".samplers.resampling:adasyn", "More new rows where a rare class is hard", max_rows=_QUADRATIC),
        _sampler("near_miss", ".samplers.resampling:near_miss", "Keeps the common rows nearest to rare ones", max_rows=_QUADRATIC),
        _sampler("tomek", ".samplers.resampling:tomek", "Drops rows whose mutual neighbour is of another class", max_rows=_ALL_PAIRS),
        _sampler("smote_enn", ".samplers.resampling:smote_enn", "SMOTE, then drops rows that their neighbours dispute", max_rows=_ALL_PAIRS // 2),
        _sampler("cascade", ".samplers.cascade:Cascade", "Stages that drop correctly classified common rows (Yang et al.)"),
        _sampler("balanced_bagging", ".samplers.bagging:BalancedBagging", "An ensemble on fresh balanced samples"),
        _sampler("self_paced", ".samplers.self_paced:SelfPaced", "Balanced samples binned by hardness (Liu et al.)"),
    ]


@hookimpl
def automl_models() -> list[ModelSpec]:
    return [
        _model("lightgbm", ".models.lightgbm:LightGBM", "Leaf-wise gradient boosting", **_TREES, column_gains=_GAINS, predict_cost=_MASKED_TREES, **_student("trees:TreeStudent")),
        _model("xgboost", ".models.xgboost:XGBoost", "Depth-wise gradient boosting", **_TREES, predict_cost=_LARGE_TREES),
        _model("gbdt", ".models.trees:HistogramBoosting", "scikit-learn's histogram boosting", **_TREES, predict_cost=_PACKED_TREES),
        _model("random_forest", ".models.trees:RandomForest", "Bagged trees", **_TREES, predict_cost=_LARGE_TREES, max_rows=_FOREST_ROWS),
        _model("extra_trees", ".models.trees:ExtraTrees", "Trees with random thresholds", **_TREES, predict_cost=_LARGE_TREES, max_rows=_FOREST_ROWS),
        _model("decision_tree", ".models.trees:DecisionTree", "One tree", **_TREES),
        _model("logistic", ".models.linear:Logistic", "Logistic regression", max_rows=_LINEAR_ROWS, **_student("equation:EquationStudent", by_default=False)),
        _model("gam", ".models.linear:SplineLogistic", "Logistic regression on splines", max_rows=_LINEAR_ROWS),
        _model("ordinal_lightgbm", ".models.ordinal:OrdinalLightGBM", "One booster for every cut between grades", **_TREES, needs_grades=True),
        _model("ordinal_gam", ".models.ordinal:OrdinalSplines", "Proportional odds on splines", max_rows=_LINEAR_ROWS, needs_grades=True),
        _model("svm", ".models.svm:SupportVectors", "Support vector machine with an RBF kernel", memorises=True, max_rows=_ALL_PAIRS // 2),
        _model("knn", ".models.neighbours:Neighbours", "Nearest neighbours", memorises=True, max_rows=_ALL_PAIRS),
        _model("naive_bayes", ".models.bayes:NaiveBayes", "Gaussian naive Bayes"),
        _model("mlp", ".networks.learners:MLP", "Multi-layer perceptron", **_student("network:NetworkStudent")),
        _model("resnet", ".networks.learners:ResNet", "Residual network (Zuo and Fan)"),
        _model("tabnet", ".networks.learners:TabNet", "Decision steps with sparse feature masks", max_rows=_ATTENTION_ROWS),
        _model("llt", ".networks.learners:LLT", "TabNet with attention in each block (Yang et al.)", max_rows=_ATTENTION_ROWS),
        _model("auditor", ".networks.learners:Auditor", "Channel and spatial attention, then a Transformer (Zhang and Li)", max_rows=_ATTENTION_ROWS),
    ]


@hookimpl
def automl_metrics() -> list[MetricSpec]:
    return [
        _metric("gmean", "confusion", "Geometric mean of the class recalls"),
        _metric("gmean_ovr", "confusion", "Mean over classes of sqrt(recall x specificity)"),
        _metric("f1", "confusion", "Harmonic mean of precision and recall"),
        _metric("auc", "proba", "Area under the ROC curve"),
        _metric("map", "proba", "Mean average precision"),
        _metric("accuracy", "confusion", "Share of rows classified correctly"),
        _metric("balanced_accuracy", "confusion", "Mean of the class recalls"),
        _metric("mcc", "confusion", "Matthews correlation coefficient"),
        _metric("kappa", "confusion", "Quadratic weighted kappa, for ordered grades", needs_grades=True),
        _metric("precision", "confusion", "Share of flagged rows that are right"),
        _metric("recall", "confusion", "Share of a class that is found"),
        _metric("specificity", "confusion", "Share of other rows that are not flagged"),
        _metric("log_loss", "proba", "Cross-entropy of the probabilities", maximize=False),
        _metric("brier", "proba", "Squared error of the probabilities", maximize=False),
    ]
