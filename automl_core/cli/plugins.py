"""`automl plugins`: see, start and check plugins."""

from pathlib import Path

import click
import cloup

from automl_core.cli import options
from automl_core.cli.output import print_json, print_table, say
from automl_core.cli.shared import discover
from automl_core.errors import InputError, unknown_name
from automl_core.scaffold import KINDS, search_option, write_package
from automl_core.system.shell import quoted


@cloup.group()
def plugins() -> None:
    """List, start and check plugins."""


@plugins.command("list", epilog="Example: automl plugins list --format json")
@options.output_format("table", "json")
@options.plugin
def list_plugins(output_format: str, plugins: tuple[Path, ...]) -> None:
    """List the features, samplers, models and metrics that a search can use."""
    rows = [
        {"kind": kind, "name": name, "source": entry.source, "summary": entry.spec.summary}
        for (kind, name), entry in discover(plugins).entries.items()
    ]
    rows.sort(key=lambda row: KINDS.index(row["kind"]))
    if output_format == "json":
        print_json(rows)
    else:
        print_table(list(rows[0]), [list(row.values()) for row in rows])


@plugins.command(epilog="Example: automl plugins new my_model --kind model")
@cloup.argument("name")
@cloup.option("--kind", type=click.Choice(KINDS), required=True, help="What the plugin adds.")
@cloup.option("--out", metavar="DIR", type=options.PATH, help="A new folder.  [default: NAME]")
def new(name: str, kind: str, out: Path | None) -> None:
    """Write an installable package with a working component, its space and a test."""
    for (known_kind, known), entry in discover().entries.items():
        if (known_kind, known.casefold()) == (kind, name.casefold()):
            raise InputError(
                f"The {kind} name {name!r} is taken by {entry.source}. Choose another."
            )
    folder = out or Path(name)
    write_package(name, kind, folder)
    say(f"Wrote the {kind} {name} to {folder}. Next:")
    say(f"  pip install -e {quoted(folder.resolve())}")
    say(f"  automl plugins check {name}")
    say(f"  automl search DATA --target COL {search_option(kind)} {name}")


@plugins.command(epilog="Example: automl plugins check cascade")
@cloup.argument("name")
@options.plugin
def check(name: str, plugins: tuple[Path, ...]) -> None:
    """Check that a component keeps its contract. Exits 1 if it does not.

    NAME is a component, or a source in `plugins list` for all that it adds.
    """
    from automl_core.testing import CheckFailed, checks_for

    entries = discover(plugins).entries.values()
    specs = [
        e.spec for e in entries if name.casefold() in (e.spec.name.casefold(), e.source.casefold())
    ]
    if not specs:
        raise unknown_name("installed plugin", name, [entry.spec.name for entry in entries])
    failures = 0
    for spec in specs:
        say(f"{spec.kind} {spec.name}")
        reported = set()
        for each in checks_for(spec):
            title = each.name.replace("_", " ")
            try:
                each()
                say(f"  ok      {title}")
            except CheckFailed as failure:
                failures += 1
                advice = "As above." if str(failure) in reported else str(failure)
                reported.add(str(failure))
                say(f"  FAILED  {title}: {advice}")
    if failures:
        raise click.ClickException(f"{failures} of the checks failed.")
