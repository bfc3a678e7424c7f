"""Writes a new plugin package from the files under `templates`."""

import re
from importlib.util import find_spec
from pathlib import Path
from string import Template

from automl_core.errors import InputError, unknown_name

KINDS = ("feature", "sampler", "model", "metric")
_TEMPLATES = Path(__file__).with_name("templates")


def write_package(name: str, kind: str, folder: Path) -> None:
    """Write a package that registers one working component, into a folder that holds nothing."""
    if kind not in KINDS:
        raise unknown_name("kind", kind, KINDS)
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9]*([_-][A-Za-z0-9]+)*", name):
        raise InputError(
            f"{name!r} cannot name a package. Use ASCII letters and digits, as in my_{kind}."
        )
    package = "automl_" + name.lower().replace("-", "_").removeprefix("automl_")
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"{folder} is in use. Choose another name, or another folder with --out.")
    if find_spec(package):
        raise InputError(f"A package called {package} is installed already. Choose another name.")

    fields = {
        "name": name,
        "kind": kind,
        "package": package,
        "distribution": package.replace("_", "-"),
        "option": search_option(kind),
    }
    files = {
        "pyproject.toml": "common/pyproject.toml",
        "README.md": "common/README.md",
        f"tests/test_{package}.py": "common/test.py",
        f"src/{package}/__init__.py": f"{kind}/hook.py",
        f"src/{package}/{kind}.py": f"{kind}/component.py",
    }
    for destination, source in files.items():
        template = Template((_TEMPLATES / f"{source}.txt").read_text(encoding="utf-8"))
        path = folder / destination
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("x", encoding="utf-8") as file:
                file.write(template.substitute(fields))
        except OSError as error:
            raise InputError(f"Cannot write {path}: {error.strerror}. Choose --out.") from error


def search_option(kind: str) -> str:
    """The option of `automl search` that picks a component of this kind."""
    return "--metric" if kind == "metric" else f"--{kind}s"
