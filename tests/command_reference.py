"""Writes docs/commands.md from the commands' own help."""

import click

from automl_core.cli import automl
from tests.commands import ROOT

PAGE = ROOT / "docs" / "commands.md"
INTRODUCTION = """# Commands

Results go to standard output, and progress to standard error. The exit status is 0 on success, 2 \
for bad input and 1 for a failed search.
"""


def sections(command, name, parent=None):
    settings = {**command.context_settings, "terminal_width": 100}
    context = command.context_class(command, parent, name, **settings)
    if isinstance(command, click.Group):
        for child_name, child in command.commands.items():
            yield from sections(child, child_name, context)
    else:
        yield f"## {context.command_path}\n\n```text\n{command.get_help(context)}\n```\n"


def reference():
    return "\n".join([INTRODUCTION, *sections(automl, "automl")])


if __name__ == "__main__":
    PAGE.write_text(reference())
