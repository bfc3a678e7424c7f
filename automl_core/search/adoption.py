"""Giving the rest of the portfolio the features that helped its first model."""

from collections.abc import Sequence
from dataclasses import replace

from automl_core.search.joint import JointSpace
from automl_core.search.portfolio import Candidate, is_probe
from automl_core.trials.record import Record, features_of

# A smaller fall in the loss is mostly noise, and not worth the time that the columns take.
_LEAST_GAIN = 0.01


class Adoption:
    """Compares the probes with the same trial without their features."""

    def __init__(self, portfolio: Sequence[Candidate]) -> None:
        self.has_probes = any(map(is_probe, portfolio))
        self._plain = next((each.origin for each in portfolio if each.follows), None)
        self._plain_loss: float | None = None
        self._probes: list[Record] = []

    def tell(self, record: Record) -> None:
        if record.complete and record.origin == self._plain:
            self._plain_loss = record.loss
        elif record.complete and is_probe(record):
            self._probes.append(record)

    def applied(self, candidate: Candidate, space: JointSpace) -> Candidate:
        """With the features of the best probe, if that one helped."""
        if self._plain_loss is None:
            return candidate
        params = dict(candidate.params or {})
        # A probe keeps the settings that it is there to try.
        own = features_of(params) if is_probe(candidate) else {}
        best = min(self._probes, key=lambda probe: probe.loss, default=None)
        if best is not None and best.loss < (1 - _LEAST_GAIN) * self._plain_loss:
            for name, settings in features_of(best.params).items():
                if name not in own:
                    params[f"features.{name}"] = True
                    params |= {f"features.{name}.{key}": v for key, v in settings.items()}
        return replace(candidate, params=space.nearest(candidate.sampler, candidate.model, params))
