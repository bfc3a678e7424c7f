"""What every command needs: the start time, the plugins, and failures as one line."""

import time
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import cloup

from automl_core.components.registry import Entry, LocalPlugin, Registry
from automl_core.errors import InputError, InputWarning, SearchError, describe
from automl_core.system.cores import limited_process
from automl_core.system.spelling import as_command
from automl_core.system.terminal import printable

if TYPE_CHECKING:
    from automl_core.runs.folder import Run


class _Refusal(click.ClickException):
    exit_code = 2


class OneLineErrors(cloup.Group):
    """Exit 2 for bad input and 1 for a failed search, with no traceback and no usage text."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with as_command(), _warnings_as_lines():
                return super().invoke(ctx)
        except click.exceptions.NoArgsIsHelpError, BrokenPipeError:  # Click deals with these.
            raise
        except click.UsageError as error:
            command = (error.ctx or ctx).command_path
            raise _Refusal(printable(f"{error.format_message()} See: {command} --help")) from None
        except InputError as error:
            raise _Refusal(printable(str(error))) from None
        except SearchError as error:
            raise click.ClickException(printable(str(error))) from None
        except OSError as error:
            raise click.ClickException(printable(describe(error))) from None


@contextmanager
def _warnings_as_lines() -> Iterator[None]:
    """Our own warnings are for the user, so they name no source file and no filter hides them."""
    usual = warnings.showwarning

    def show(message: Warning | str, category: type[Warning], *where: Any) -> None:
        if issubclass(category, InputWarning):
            click.echo(printable(f"Warning: {message}"), err=True)
        else:
            usual(message, category, *where)

    with warnings.catch_warnings(action="always", category=InputWarning):
        warnings.showwarning = show  # type: ignore[assignment]
        yield


def started() -> float:
    """When the process began, by `time.monotonic()`."""
    return click.get_current_context().obj or time.monotonic()


def keep_to_jobs(n_jobs: int | None) -> None:
    """Until the command ends, this process too computes on no more cores than `--jobs`."""
    click.get_current_context().with_resource(limited_process(n_jobs))


def warn_of_problems(registry: Registry) -> Registry:
    for problem in registry.problems:
        click.echo(printable(f"Warning: {problem}"), err=True)
    return registry


def open_run(folder: Path) -> Run:
    from automl_core.runs.folder import Run  # Too slow to import for `--help`.

    return Run.open(folder)


def discover(
    local: Iterable[LocalPlugin | Entry] = (), metrics: Iterable[LocalPlugin] = ()
) -> Registry:
    return warn_of_problems(Registry.discover(local).with_metrics_of(metrics))


def given(options: dict[str, Any]) -> dict[str, Any]:
    """The options that the user typed, in the forms that `Settings` takes."""
    source = click.get_current_context().get_parameter_source
    typed = {
        k: v for k, v in options.items() if source(k) is not click.core.ParameterSource.DEFAULT
    }
    if "costs" in typed:
        from automl_core.recipe.cost_matrix import read_costs

        typed["costs"] = read_costs(typed["costs"])
    return typed
