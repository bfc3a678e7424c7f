"""Which releases are installed."""

import re
from collections.abc import Iterable
from importlib import metadata


def installed_version(distribution: str) -> str | None:
    """Without a local suffix such as torch's `+cpu`, which no index would offer."""
    try:
        return metadata.version(distribution).partition("+")[0]
    except metadata.PackageNotFoundError:
        return None


def pinned(distributions: Iterable[str]) -> dict[str, str]:
    """The installed versions of these distributions and of what they directly require."""
    versions: dict[str, str] = {}
    for distribution in filter(installed_version, distributions):
        needs = [need for need in metadata.requires(distribution) or () if "extra ==" not in need]
        for name in (distribution, *(re.split(r"[^\w.-]", need)[0] for need in needs)):
            if name not in versions and (version := installed_version(name)):
                versions[name] = version
    return versions
