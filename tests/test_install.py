"""What an installed package must do, wherever it is put."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import shaftline

SIMULATE = ("simulate", "drive", "--out", "a.csv", "--duration", 0.01)


@pytest.fixture
def read_only(tmp_path):
    """The environment of a copy beside which nothing can be cached, even by root: a file has the folder's name."""
    package = tmp_path / "site" / "shaftline"
    shutil.copytree(Path(shaftline.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))
    for module in package.rglob("__init__.py"):
        module.with_name("__pycache__").touch()
    inherited = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    return inherited | {"PYTHONPATH": str(package.parent), "XDG_CACHE_HOME": str(tmp_path / "cache")}


def test_a_read_only_package_compiles_once(shaftline_command, read_only, tmp_path):
    runs = [shaftline_command(*SIMULATE, cwd=tmp_path, env=read_only | {"NUMBA_DEBUG_CACHE": "1"}) for _ in range(2)]
    assert f"data saved to '{tmp_path / 'cache'}" in runs[0].stdout
    assert "data loaded" in runs[1].stdout
    assert "data saved" not in runs[1].stdout


def test_the_simulators_run_with_nowhere_to_cache(shaftline_command, read_only, tmp_path):
    (tmp_path / "cache").touch()
    done = shaftline_command(*SIMULATE, cwd=tmp_path, env=read_only)
    assert (done.returncode, done.stderr) == (0, "")


def test_diagnosing_and_simulating_open_no_socket(tmp_path):
    watched = """
import sys
reaching_out = ("socket.connect", "socket.bind", "socket.getaddrinfo", "socket.sendto")
sys.addaudithook(lambda event, _: event in reaching_out and print(event))
from shaftline.cli import main
main()
"""
    for arguments in (["demo"], ["diagnose", "shaftline-demo", "--summary", "all.parquet", "--report", "drive.html"]):
        done = subprocess.run([sys.executable, "-c", watched, *arguments], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode in (0, 3), done.stderr
        assert "socket." not in done.stdout
