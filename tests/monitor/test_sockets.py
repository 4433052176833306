"""Nothing opens a network connection unasked."""

from pathlib import Path

from monitor.harness import command, free_port

from shaftline import files

LOG_SOCKETS = """
import sys
from shaftline.cli import main

def log(event, arguments):
    if event.startswith("socket.") and event != "socket.__new__":
        print("SOCKET", event, arguments[-1], file=sys.stderr, flush=True)

sys.addaudithook(log)
main()
"""


def sockets_of(pid):
    """Local addresses, as the kernel has them: this also sees what a library opens from compiled code."""
    held = {str(link.readlink()) for link in Path(f"/proc/{pid}/fd").iterdir() if link.exists()}
    tables = [table for kind in ("tcp", "udp", "raw") for table in Path(f"/proc/{pid}/net").glob(f"{kind}*")]
    rows = [line.split() for table in tables for line in table.read_text().splitlines()[1:]]
    return [row[1] for row in rows if f"socket:[{row[9]}]" in held]


def test_by_default_the_only_socket_is_the_dashboards_on_loopback(breaking_thruster, thruster_model, tmp_path):
    files.write(breaking_thruster, tmp_path / "bow.npz")
    (tmp_path / "ship.toml").write_text(
        'sources.bow = {kind = "replay", file = "bow.npz", repeat = 0}\n'
        f'thrusters.bow = {{source = "bow", model = "{thruster_model}"}}\n'
        'sources.port = {kind = "simulator", machine = "drive"}\ndrives.port.source = "port"'
    )
    arguments = ["monitor", tmp_path / "ship.toml", "--fast", "--port", port := free_port()]
    with command(*arguments, start=["-c", LOG_SOCKETS]) as process:
        assert b"RAISED" in process.stdout.readline()
        assert sockets_of(process.pid) == [f"0100007F:{port:04X}"]
        process.terminate()
        logged = [line for line in process.communicate()[1].decode().splitlines() if line.startswith("SOCKET")]
    assert logged == [f"SOCKET socket.bind ('127.0.0.1', {port})"]
