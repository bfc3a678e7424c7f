"""A sampler of imbalanced-automl that trains several models."""

from automl_core import Int, SamplerSpec, Start, hookimpl


@hookimpl
def automl_samplers() -> list[SamplerSpec]:
    return [
        SamplerSpec(
            name="partition",
            summary="Deals the common rows out to several models, which all get the rare ones",
            target="automl_partition.sampler:Partition",
            space={"max_parts": Int(2, 20, log=True, default=8)},
            starts=[Start(cost=3.0, priority=16)],
        )
    ]
