"""The estimators share most parameters, so each is described once, here, for `help()`."""

import inspect
import textwrap
from collections.abc import Callable

# One parameter a line reads best.
# ruff: noqa: E501
# fmt: off
_MEANINGS = {
    "estimator": ("classifier", "Any scikit-learn classifier: a decision tree if not given. It is handed the numbers of `X` unscaled, and class codes from 0."),
    "n_stages": ("int", "The number of classifiers in the cascade, at least 2."),
    "balance": ("float", "The share of each class's excess over the smallest to delete."),
    "weighting": ('{"uniform", "gmean"}', 'With "gmean", each stage is weighted by its G-mean on a fifth of the rows, which no stage then trains on.'),
    "random_state": ("int or RandomState", "Seeds every random draw, and any `estimator` that has no seed of its own."),
    "validation_fraction": ("float or None", "The share of each class that is held out to choose the epoch whose weights are kept."),
    "device": ('{"auto", "cpu", "cuda"}', "Where it trains. It always predicts on the CPU."),
    "n_jobs": ("int", "The number of threads: 1 if not given, and all cores for -1."),
    "optimiser": ('{"adamw", "adam", "sgd", "adagrad", "adadelta"}', "SGD has momentum 0.9."),
    "learning_rate": ("float", "On Adam's scale. SGD and Adagrad use 10 times it, and Adadelta 1,000 times."),
    "weight_decay": ("float", 'Used by "adamw" alone.'),
    "schedule": ('{"cosine", "one_cycle", "constant"}', "How the learning rate changes over the epochs."),
    "epochs": ("int", "The most passes over the training rows."),
    "batch_size": ("int", "Rows in each step. A small table gets fewer."),
    "patience": ("int", "Stop after so many epochs with no better validation loss. With 0, all are run."),
    "averaging": ("float", "The weights that are kept are a moving average over about so many epochs. 0 turns it off."),
    "activation": ('{"relu", "silu", "sigmoid", "tanh"}', "The function between layers."),
    "dropout": ("float", "The share of hidden values that is dropped in training."),
    "n_bins": ("int", "Each number also enters as so many ramps, which lets the first layer learn thresholds. 0 turns it off."),
    "n_blocks": ("int", "The number of residual blocks."),
    "block": ('{"I", "II"}', 'Block "I" normalises after its two layers, and block "II" before them.'),
    "shortcut": ("bool", "Whether each block adds its input to its output."),
    "n_steps": ("int", "The number of decision steps, each with its own mask over the columns."),
    "relaxation": ("float", "TabNet's gamma: how freely a later step may use a column again. With 1, hardly at all."),
    "ghost_rows": ("int", "The rows that are normalised together within a batch."),
    "attention": ("bool", "Whether each block has attention. Without it, the network is TabNet."),
    "n_tokens": ("int", "The pieces of one row's hidden vector, among which attention runs."),
    "n_heads": ("int", "The number of attention heads."),
    "d_token": ("int", "The channels of each column's token."),
    "n_layers": ("int", "The number of Transformer layers."),
    "reduction": ("int", "The paper's r: how many times narrower the hidden layer of channel attention is."),
    "max_tokens": ("int", "In a table with more columns, neighbours share a token."),
    "channel_attention": ("bool", "Whether the channels are weighted."),
    "spatial_attention": ("bool", "Whether the columns are weighted. `attention` needs it."),
    "transformer": ("bool", "If false, convolutions take the Transformer's place."),
    "dynamic_scale": ("bool", "Whether batches come from one period at a time."),
    "tau": ("float", "Training moves to the next period when anomalous rows caused less than this share of the loss."),
    "n_periods": ("int", "The most periods that the rows are divided into."),
}
# fmt: on


def describes_parameters[Estimator: type](
    **own: tuple[str, str],
) -> Callable[[Estimator], Estimator]:
    """Put a Parameters section in place of `{parameters}`. `own` gives further types and meanings.

    Defaults are read from the signature, so they cannot fall out of step with it.
    """

    def fill(estimator: Estimator) -> Estimator:
        lines = ["Parameters", "----------"]
        for name, parameter in inspect.signature(estimator).parameters.items():
            kind, meaning = (_MEANINGS | own)[name]
            lines.append(f"{name} : {kind}, default={parameter.default!r}")
            lines += textwrap.wrap(meaning, 88, initial_indent="    ", subsequent_indent="    ")
        template = inspect.cleandoc(estimator.__doc__ or "")
        estimator.__doc__ = template.replace("{parameters}", "\n".join(lines))
        return estimator

    return fill
