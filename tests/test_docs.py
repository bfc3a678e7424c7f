import os
import re
import shutil
import subprocess
import sys

import pytest

from tests.command_reference import PAGE, reference
from tests.commands import AUTOML, ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(python|sh)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def script_of(page):
    """One Python program. A block that starts with a file's name is saved rather than run."""
    steps = ["import pathlib, subprocess"]
    for language, code in BLOCK.findall(page.read_text()):
        if language == "sh":
            steps.append(f"subprocess.run(['bash', '-ec', {code!r}], check=True)")
        elif file := re.match(r"# (\w+\.py)\n", code):
            steps.append(f"pathlib.Path({file[1]!r}).write_text({code!r})")
        else:
            steps.append(code)
    return "\n".join(steps)


@pytest.mark.parametrize(
    "page", [p for p in PAGES if BLOCK.search(p.read_text())], ids=lambda p: p.name
)
def test_the_examples_run(page, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    done = subprocess.run(
        [sys.executable, "-c", script_of(page)],
        cwd=tmp_path,
        env=os.environ | {"PATH": f"{AUTOML.parent}{os.pathsep}{os.environ['PATH']}"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr


def test_the_command_reference_is_the_help():
    assert PAGE.read_text() == reference(), "Run: python -m tests.command_reference"


def test_links_lead_somewhere():
    links = [
        page.parent / target
        for page in PAGES
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    ]
    assert links
    assert [link for link in links if not link.exists()] == []
