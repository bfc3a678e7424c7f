"""Everything about a search that can be settled, or refused, before its table is read."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Self

from automl_core.components.parameters import with_own_names
from automl_core.components.registry import DISTRIBUTION, Entry, LocalPlugin, Registry
from automl_core.components.transformers import build_step
from automl_core.errors import InputError
from automl_core.runs.folder import Run
from automl_core.runs.manifest import Component, Inherited
from automl_core.search.durations import Durations, TableSize
from automl_core.search.joint import JointSpace, installed_features, read_space
from automl_core.search.portfolio import portfolio
from automl_core.settings import Settings
from automl_core.space import table_caps
from automl_core.specs import FeatureSpec, MetricSpec
from automl_core.system.versions import pinned
from automl_core.task.task import Task
from automl_core.trials.workers.debug import DebugPool
from automl_core.trials.workers.pool import LocalPool, Pool, default_size

_INHERITED_TRIALS = 8


@dataclass(frozen=True)
class Plan:
    """`kinds` and `inherited` come from an earlier run: its columns and its best trials."""

    settings: Settings
    registry: Registry
    space: JointSpace
    kinds: dict[str, str] = field(default_factory=dict)
    inherited: list[Inherited] = field(default_factory=list)

    @classmethod
    def new(
        cls,
        options: Mapping[str, Any],
        plugins: Iterable[LocalPlugin] = (),
        from_run: str | os.PathLike[str] | None = None,
    ) -> Self:
        """`options` holds only what the user gave, by the names in `Settings` and `Objective`."""
        options = dict(options)
        if isinstance(options.get("space"), str | os.PathLike):
            options["space"] = read_space(options["space"])
        earlier = None if from_run is None else Run.open(Path(from_run))
        if earlier is None and "target" not in options:
            raise InputError("Name the column to predict with --target.")
        base = earlier.settings if earlier else Settings(target=options["target"])
        if options.keys() & {"time_budget", "n_trials"}:
            base = replace(base, time_budget=None, n_trials=None)
        settings = base.updated(options)
        local: list[LocalPlugin | Entry] = [*plugins] or [
            *(earlier.local_plugins if earlier else ())
        ]
        registry = Registry.discover(local)
        registry.get(MetricSpec, settings.objective.metric)
        settings = replace(settings, space=with_own_names(settings.space, registry))
        plan = cls(settings, registry, JointSpace.resolve(settings, registry))
        if earlier is None:
            return plan
        kinds = {column["name"]: column["kind"] for column in earlier.summary["columns"]}
        return replace(plan, kinds=kinds, inherited=_best_trials(earlier, plan.space))

    @classmethod
    def of(cls, run: Run) -> Self:
        """A run's own plan: plugins that were installed later take no part."""
        registry = Registry.discover(run.local_plugins)
        names: dict[str, list[str]] = {"feature": [], "sampler": [], "model": []}
        for plugin in run.manifest.plugins:
            if (plugin.kind, plugin.name) not in registry.entries:
                raise InputError(
                    f"This run uses the {plugin.kind} {plugin.name!r}. "
                    f"Install {plugin.source} first."
                )
            names.get(plugin.kind, []).append(plugin.name)
        chosen = replace(run.settings, samplers=names["sampler"], models=names["model"])
        space = JointSpace.resolve(chosen, registry)
        own = (spec for spec in space.features.specs.values() if spec.name in names["feature"])
        space = replace(space, features=space.features.with_specs(own))
        return cls(run.settings, registry, space, inherited=run.manifest.inherited)

    def suiting(self, task: Task) -> Self:
        """With only the components that suit the table. Named features fetch what they need."""
        features = self.space.features.suiting(task)
        for spec in features.specs.values() if features.named else ():
            step = build_step(spec, spec.first_point)
            if hasattr(step, "prepare"):
                step.prepare()
        from automl_core.table import Labels  # Workers start before pandas is imported.

        graded = Labels.from_state(task.labels).graded and task.n_classes > 2
        plan = self._with_models_for(graded)
        return replace(plan, space=replace(plan.space, features=features))

    def _with_models_for(self, graded: bool) -> Self:
        """Without grades, a model that needs them takes part only if it was named."""
        if graded or self.settings.models or "models" in self.settings.space.get("use", ()):
            return self
        models = {name: spec for name, spec in self.space.models.items() if not spec.needs_grades}
        inherited = [each for each in self.inherited if each.model in models]
        return replace(self, space=replace(self.space, models=models), inherited=inherited)

    def sized_space(self, task: Task) -> JointSpace:
        """The space, with the bounds and the order of models that suit this table."""
        folds = task.n_folds // len(task.fold)
        counts = (len(task.y), int(task.class_counts.min()))
        rows, rarest = (n * (folds - 1) // folds for n in counts)
        caps = table_caps(rows=rows, columns=len(task.levels), rarest=rarest)
        return self.space.capped(caps).for_classes(task.n_classes)

    def history_features(self) -> list[FeatureSpec]:
        """The plugins that make the task's own columns under `--entity`, for every trial."""
        named = {name.casefold() for name in self.settings.features or ()}
        return [
            spec
            for spec in installed_features(self.settings, self.registry).values()
            if spec.needs == "history" and (spec.by_default or spec.name.casefold() in named)
        ]

    def plugins(self) -> list[Component]:
        """The components that take part, as the manifest lists them."""
        metric = self.registry.get(MetricSpec, self.settings.objective.metric)
        space = self.space
        specs = (
            *space.features.specs.values(),
            *space.samplers.values(),
            *space.models.values(),
            metric,
        )
        return [Component.of(self.registry.entry(spec)) for spec in specs]

    def start_pool(self, cluster: Any = None, debug: bool = False) -> Pool:
        """Start the workers, each importing its first model while the caller reads the table.

        `cluster` is the address of a Dask scheduler, or a client of one. With `debug` there are no
        workers.
        """
        if debug and cluster is not None:
            raise InputError("Give only one of --debug and --cluster.")
        if debug:
            return DebugPool()
        if cluster is not None:
            if find_spec("distributed") is None:
                raise InputError(
                    'A cluster needs Dask. Install it: pip install "imbalanced-automl[dask]"'
                )
            from automl_core.trials.workers.cluster import ClusterPool

            sources = [DISTRIBUTION, *(plugin.source for plugin in self.plugins())]
            return ClusterPool(cluster, pinned(sources))
        likely = self._with_models_for(bool(self.settings.grades))
        first = portfolio(likely.space, self.settings, likely.inherited)
        size = self.settings.workers(default_size())
        size = min(size, self.settings.n_trials or (len(first) if self.settings.grid else size))
        targets = [self.space.models[first[n % len(first)].model].target for n in range(size)]
        modules = [
            [target.partition(":")[0]] if isinstance(target, str) else [] for target in targets
        ]
        return LocalPool([["automl_core.trials.trial", *own] for own in modules])


def _best_trials(run: Run, space: JointSpace) -> list[Inherited]:
    """The blend's members, heaviest first, then the best of the rest."""
    weights = {member["trial"]: member["weight"] for member in run.summary["blend"]}
    usable = [r for r in run.complete if r.sampler in space.samplers and r.model in space.models]
    ranked = sorted(usable, key=lambda r: (-weights.get(r.trial, 0), r.loss))
    durations = Durations(TableSize.of(run.task, run.encoders[0]), space.models)
    return [
        Inherited(sampler=r.sampler, model=r.model, params=r.params, cost=durations.cost_of(r))
        for r in ranked[: max(len(weights), _INHERITED_TRIALS // 2)][:_INHERITED_TRIALS]
    ]
