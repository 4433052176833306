"""The dashboard's routes."""

import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from fastapi import FastAPI, HTTPException, Query, Response
from fastapi import Path as InPath
from fastapi.staticfiles import StaticFiles
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic_core import to_json

from shaftline import files
from shaftline.monitor.alarms import Alarm
from shaftline.monitor.assets.asset import Asset, State
from shaftline.monitor.dashboard import plots
from shaftline.monitor.dashboard.guard import Guard
from shaftline.monitor.outputs.metrics import registry_of
from shaftline.reports.bridge import bridge_svg

if TYPE_CHECKING:
    from shaftline.monitor.engine import Monitor

PAGE_OF_ALARMS = 50
LIVE_SAMPLES = 2000  # a few cycles of a drive, or turns of a propeller
SPECTRUM_SAMPLES = 1 << 14
AROUND_DRIVE_FAULT_S = 0.08
LAST_ID = 2**62
AlarmId = Annotated[int, InPath(ge=0, lt=LAST_ID)]


def create_app(monitor: "Monitor") -> FastAPI:
    """Routes that compute are `async`, so that they take turns: many browsers slow each other, and not the engine."""
    app = FastAPI(openapi_url=None)
    app.add_middleware(Guard, token=monitor.vessel.dashboard.token)
    board, history, registry = monitor.board, monitor.board.history, registry_of(monitor)

    def alarm_of(alarm_id: int) -> Alarm:
        for alarm in (*board.standing, *history.alarms(before=alarm_id + 1, limit=1)):
            if alarm.id == alarm_id:
                return alarm
        raise HTTPException(404, "There is no such alarm.")

    @app.get("/api/state")
    async def state() -> Response:
        return _json(
            {
                "vessel": monitor.vessel.name,
                "assets": monitor.statuses(),
                "alarms": [alarm.to_dict() for alarm in board.standing],
                "change": board.announced,
                "troubles": [f"{output.name}: {output.trouble}" for output in monitor.outputs if output.trouble],
            }
        )

    @app.get("/api/assets/{name}")
    async def asset(name: str) -> Response:
        if name not in monitor.assets:
            raise HTTPException(404, "There is no such asset.")
        return _json(_live_view(monitor.assets[name]))

    @app.get("/api/alarms")
    async def alarms(before: Annotated[int, Query(ge=0, le=LAST_ID)] = LAST_ID) -> Response:
        return _json([alarm.to_dict() for alarm in history.alarms(before=before, limit=PAGE_OF_ALARMS)])

    @app.get("/api/alarms/{alarm_id}")
    async def evidence(alarm_id: AlarmId) -> Response:
        alarm, kept = alarm_of(alarm_id), history.waveform(alarm_id)
        close_up = {"first_s": alarm.onset_s - AROUND_DRIVE_FAULT_S, "last_s": alarm.at_s + AROUND_DRIVE_FAULT_S}
        shown = close_up if "bridge" in alarm.evidence else {}
        signals = [{"waveform": plots.waveform(kept, **shown), "spectrum": plots.spectrum(kept)}] if kept else []
        return _json({**alarm.to_dict(), "evidence": _drawn(alarm.evidence), "signals": signals})

    @app.get("/api/alarms/{alarm_id}/waveform.npz")
    async def download(alarm_id: AlarmId) -> Response:
        if (kept := history.waveform(alarm_id)) is None:
            raise HTTPException(404, "No waveform is kept for this alarm.")
        with tempfile.TemporaryDirectory() as folder:
            files.write(kept, path := Path(folder) / "waveform.npz")
            return Response(path.read_bytes(), media_type="application/octet-stream")

    @app.post("/api/alarms/{alarm_id}/acknowledge")
    def acknowledge(alarm_id: AlarmId) -> Response:
        its_asset = monitor.assets.get(alarm_of(alarm_id).asset)
        board.acknowledge(alarm_id, at_s=its_asset.now_s if its_asset else 0.0).result(timeout=30)
        return Response(status_code=204)

    @app.get("/metrics")
    async def metrics() -> Response:
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)

    app.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))
    return app


def _json(content: object) -> Response:
    """The standard library takes five times as long over a waveform, and holds up the engine meanwhile."""
    return Response(to_json(content), media_type="application/json")


def _live_view(asset: Asset) -> dict[str, Any]:
    signals = []
    for tape in asset.tapes:
        rate_hz, end_s = tape.header.rate_hz, tape.end_s
        if recent := tape.cut(max(SPECTRUM_SAMPLES / rate_hz, 0.5), end_s):
            first_s = end_s - max(LIVE_SAMPLES / rate_hz, 0.1)
            signals.append({"waveform": plots.waveform(recent, first_s=first_s), "spectrum": plots.spectrum(recent)})
    # A bridge that says "conducts" of every switch would mislead while nothing is being judged.
    judged = asset.kind == "drive" and asset.status()["state"] in (State.HEALTHY, State.FAULT)
    return {
        "signals": signals,
        "source": " + ".join(tape.header.name for tape in asset.tapes),
        "health_means": asset.health_means,
        "trends": [{"span_s": trend.span_s, "points": trend.points(asset.now_s)} for trend in asset.trends],
        "evidence": _drawn(asset.evidence()) if judged else {},
    }


def _drawn(evidence: dict[str, Any]) -> dict[str, Any]:
    return {**evidence, "bridge": str(bridge_svg(**evidence["bridge"]))} if "bridge" in evidence else evidence
