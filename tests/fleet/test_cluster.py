"""A real scheduler and two worker processes, on loopback."""

import json
import subprocess
import sys
import time

import distributed
import pytest

from shaftline.files import write
from shaftline.simulation.drive import preset, simulate_drive
from shaftline.switches import SWITCHES

DATASET = ["simulate", "dataset", "thruster", "--propellers", 2, "--pwm", "1600,1700", "--duration", 2]
DATASET += ["--conditions", "healthy,fouled"]


@pytest.fixture
def cluster(tmp_path_factory):
    """The scheduler's address, a client, and the workers, which run in a folder of their own."""
    home = tmp_path_factory.mktemp("cluster")
    processes = []

    def start(role, *arguments):
        command = [sys.executable, "-m", "dask", role, "--host", "127.0.0.1", "--no-dashboard", *arguments]
        command += ["--dashboard-address", "127.0.0.1:0", "--scheduler-file", "scheduler.json"]
        processes.append(subprocess.Popen(command, cwd=home, stderr=subprocess.DEVNULL))

    try:
        start("scheduler", "--port", "0")
        for _ in range(2):
            start("worker", "--nthreads", "1", "--no-nanny")
        deadline = time.monotonic() + 120
        while not (home / "scheduler.json").exists() and time.monotonic() < deadline:
            time.sleep(0.1)
        with distributed.Client(scheduler_file=str(home / "scheduler.json"), set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
            yield client.scheduler.address, client, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_results_equal_the_local_ones_even_when_a_worker_is_killed(shaftline_command, cluster, tmp_path):
    address, client, workers = cluster

    def both_ways(*arguments, out=()):
        local = shaftline_command(*arguments, *(["--out", "local"] if out else []), cwd=tmp_path)
        remote = shaftline_command(*arguments, *out, "--scheduler", address, cwd=tmp_path)
        assert (remote.returncode, local.returncode) == (0, 0), remote.stderr
        return local.stdout, remote.stdout

    def tasks_done():
        return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())

    both_ways(*DATASET, out=["--out", "remote"])
    files = [{path.name: path.read_bytes() for path in (tmp_path / name).iterdir()} for name in ("local", "remote")]
    assert files[0] == files[1]
    assert tasks_done() == 8

    local, remote = both_ways("evaluate", "local", "--json")
    assert json.loads(local) == json.loads(remote)
    assert tasks_done() == 16

    for number, switch in enumerate(SWITCHES * 5):
        drive = preset(sensors={"rate_hz": 4000}, open_at_s={switch: 0.1})
        write(simulate_drive(drive, duration_s=0.25, seed=number), tmp_path / "drives" / f"{number}.npz")
    command = [sys.executable, "-m", "shaftline", "diagnose", "drives", "--json", "--scheduler", address]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as running:
        first = running.stdout.readline()
        workers[0].kill()
        assert first + running.stdout.read() == shaftline_command("diagnose", "drives", "--json", cwd=tmp_path).stdout
    assert (running.returncode, len(client.nthreads())) == (3, 1)
