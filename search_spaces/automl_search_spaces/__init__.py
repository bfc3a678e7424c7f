"""The built-in components' search spaces, and named sets of overrides for `--space`."""

import tomllib
from pathlib import Path
from typing import Any

_HERE = Path(__file__).parent


def component_space(kind: str, name: str) -> dict[str, Any]:
    """The TOML table of one built-in feature, sampler or model."""
    return tomllib.loads((_HERE / f"{kind}s" / f"{name}.toml").read_text(encoding="utf-8"))


def named_spaces() -> dict[str, Path]:
    return {path.stem: path for path in sorted((_HERE / "named").glob("*.toml"))}
