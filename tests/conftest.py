import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

SHARED = Path(__file__).parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def shared():
    """The folder of other people's recordings, which is no part of the repository."""
    if not SHARED.is_dir():
        pytest.skip("needs the outside recordings in ../shared/data")
    return SHARED


@pytest.fixture(scope="session")
def shaftline_command():
    """Run the command in a process of its own, as a user would."""

    def run(*arguments, **options):
        command = [sys.executable, "-m", "shaftline", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, check=False, **options)

    return run
