"""The manual's examples run as written, page by page and in order, and its links lead somewhere."""

import re
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page, languages):
    return re.findall(rf"^```({languages})\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page, "sh|python")], ids=lambda page: page.name)
def test_examples_run(shaftline_command, tmp_path, page):
    """Examples that need hardware or minutes, or that never end, are indented and not fenced."""
    if page.stem == "papers":
        pytest.importorskip("torch")
    for name, text in re.findall(r"[Ss]ave this as `(\S+)`:\n\n```\w+\n(.*?)```", page.read_text(), re.DOTALL):
        (tmp_path / name).write_text(text)
    ran = 0
    for language, code in examples(page, "sh|python"):
        if language == "python":
            done = [subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True)]
        else:
            commands = [shlex.split(line, comments=True) for line in code.splitlines() if line.startswith("shaftline ")]
            done = [shaftline_command(*command[1:], cwd=tmp_path) for command in commands]
        for result in done:
            assert result.returncode in (0, 3), result.stderr
        ran += len(done)
    assert ran


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_settings_are_toml(page):
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text()):
        assert (page.parent / target).exists(), target
    for _, code in examples(page, "toml"):
        assert tomllib.loads(code)
