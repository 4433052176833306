"""Prometheus metrics, read off the monitor at each scrape."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from prometheus_client import CollectorRegistry, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from shaftline.monitor.assets.asset import State

if TYPE_CHECKING:
    from shaftline.monitor.engine import Monitor


def registry_of(monitor: "Monitor") -> CollectorRegistry:
    registry = CollectorRegistry()
    ProcessCollector(registry=registry)
    registry.register(_Readings(monitor))
    return registry


class _Readings(Collector):
    def __init__(self, monitor: "Monitor") -> None:
        self._monitor = monitor

    def collect(self) -> Iterator[Metric]:
        monitor, standing = self._monitor, self._monitor.board.standing
        states = GaugeMetricFamily("shaftline_state", "1 for the state that an asset is in.", labels=["asset", "state"])
        health = GaugeMetricFamily("shaftline_health", "From 0 to 1, while the asset is judged.", labels=["asset"])
        for status in monitor.statuses():
            for state in State:
                states.add_metric([status["asset"], state], state == status["state"])
            if status["health"] is not None:
                health.add_metric([status["asset"]], status["health"])
        active = GaugeMetricFamily("shaftline_alarm_active", "0 once cleared.", labels=["asset", "alarm", "kind"])
        for alarm in standing:
            active.add_metric([alarm.asset, alarm.alarm, alarm.kind], alarm.active)
        signal = CounterMetricFamily("shaftline_signal_seconds", "Signal read from a source.", labels=["source"])
        for feed in monitor.feeds:
            signal.add_metric([feed.name], feed.elapsed_s)
        outputs = GaugeMetricFamily("shaftline_output_up", "0 while it does not get through.", labels=["output"])
        for output in monitor.outputs:
            outputs.add_metric([output.name], output.trouble is None)
        yield from (states, health, active, signal, outputs)
        unseen = sum(alarm.acknowledged_at is None for alarm in standing)
        yield GaugeMetricFamily("shaftline_alarms_unacknowledged", "Active or cleared.", unseen)
        yield CounterMetricFamily("shaftline_alarm_changes", "Since the history began.", monitor.board.announced)
