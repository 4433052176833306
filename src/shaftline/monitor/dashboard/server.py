"""Serving the dashboard and the metrics."""

import socket
from threading import Thread
from typing import TYPE_CHECKING

import uvicorn

from shaftline.errors import InputError
from shaftline.monitor.dashboard.app import create_app
from shaftline.monitor.outputs import Output
from shaftline.monitor.settings import DashboardSettings

if TYPE_CHECKING:
    from shaftline.monitor.engine import Monitor


class Dashboard(Output):
    name = "dashboard"

    def __init__(self, settings: DashboardSettings, monitor: "Monitor") -> None:
        app, self._finished = create_app(monitor), monitor.board.finished
        host, family = (
            (f"[{settings.host}]", socket.AF_INET6) if ":" in settings.host else (settings.host, socket.AF_INET)
        )
        try:
            self._socket = socket.create_server((settings.host, settings.port), family=family)
        except (OSError, TypeError) as error:
            raise InputError(
                f"cannot listen at {host}:{settings.port} ({error}); choose another host or port"
            ) from error
        self.url = f"http://{host}:{self._socket.getsockname()[1]}/"
        self._server = uvicorn.Server(
            uvicorn.Config(
                app,
                log_config=None,
                log_level="error",
                lifespan="off",
                ws="none",
                proxy_headers=False,
                server_header=False,
                timeout_graceful_shutdown=1,
            )
        )

    def run(self) -> None:
        def end() -> None:
            self._finished.wait()
            self._server.should_exit = True

        Thread(target=end, daemon=True).start()
        self._server.run([self._socket])

    def close(self) -> None:
        self._socket.close()
