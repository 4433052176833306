"""Other people's recordings."""

import pytest

import shaftline
from shaftline.datasets import DataSet, read_dataset


@pytest.fixture(scope="module")
def flights(shared):
    """A third of the flights to train on, and others to test."""
    examples = read_dataset(shared / "drone-propeller").examples
    return DataSet(examples[::3]), DataSet(examples[1::5])


def test_broken_rotors_are_found_in_new_flights_and_idle_seconds_skipped(flights):
    result = shaftline.evaluate(
        flights[1],
        shaftline.train(DataSet(e for e in flights[0].examples if e not in flights[1].examples), validate=False),
    )
    assert result.missed_faults["count"] == result.false_alarms["count"] == 0
    assert 0 < result.windows_idle < 0.1 * result.windows_scored


def test_no_sea_noise_passes_for_a_drone(flights, shared):
    model = shaftline.train(flights[0], healthy_only=True, validate=False)
    assert {shaftline.diagnose(clip, model).status for clip in (shared / "sea-noise").glob("*.flac")} == {
        "undetermined"
    }


def test_fan_blades_are_told_apart_at_a_new_speed_better_than_by_a_log_spectrum(shared):
    assert shaftline.evaluate(shared / "fan-blade", hold_out="speed").window_accuracy > 0.75  # LDA reaches 0.66


def test_damaged_fan_blades_rank_above_healthy_ones_that_were_held_out(shared):
    assert shaftline.evaluate(shared / "fan-blade", healthy_only=True).window_auroc > 0.8  # Mahalanobis reaches 0.70


def test_dives_are_told_apart_better_than_by_their_first_row(shared):
    assert shaftline.evaluate(shared / "auv-telemetry").recording_accuracy > 0.86  # that row scores 0.81
