"""The settings and commands in the monitor's pages."""

import re
import shlex
from pathlib import Path

import pytest

import shaftline
from shaftline.monitor import read_vessel

PAGES = {page.stem: page.read_text() for page in sorted((Path(__file__).parents[2] / "docs").glob("monitor*.md"))}
SOURCE = 'sources.any = {kind = "simulator", machine = "drive"}'


def examples(text, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", PAGES)
def test_the_settings_are_valid(tmp_path, page):
    """Nothing is opened: their devices and hosts are not here. An example of one table is given a source."""
    found = examples(PAGES[page], "toml")
    assert found
    for text in found:
        for name in re.findall(r'^\w*(?:model|file) = "(.*?)"', text, re.MULTILINE):
            (tmp_path / name).touch()
        (tmp_path / "ship.toml").write_text(text if "[sources." in text else f"{SOURCE}\n{text}")
        read_vessel(tmp_path / "ship.toml")


def test_a_data_set_is_recorded_and_trained_on_as_the_page_says(shaftline_command, tmp_path):
    section = PAGES["monitor-sources"].partition("## Recording a data set")[2]
    (tmp_path / "pool.toml").write_text(*examples(section, "toml"))
    for line in examples(section, "sh")[0].splitlines():
        result = shaftline_command(*shlex.split(line)[1:], cwd=tmp_path)
        assert result.returncode == 0, result.stderr
    assert set(shaftline.load_model(tmp_path / "thruster.onnx").card.labels) == {"healthy", "fully-broken"}
