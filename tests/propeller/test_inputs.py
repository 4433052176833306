"""Finding a model's inputs in a recording."""

import pytest

from shaftline.channels.units import described
from shaftline.errors import InputError
from shaftline.models.inputs import describe_inputs, find_inputs
from shaftline.recording import Header


def header(titles):
    return Header("dive", 1000, tuple(map(described, titles.split("|"))))


TWO_RECORDERS = describe_inputs({"current": header("Current (A)"), "sound": header("CH1")})


@pytest.mark.parametrize(
    ("titles", "places"),
    [("sound|CURRENT", [(1, 1), (0, 1)]), ("current_mA|CH2", [(0, 0.001), (1, 1)])],
)
def test_one_file_may_hold_what_two_recorders_held(titles, places):
    assert [(place.channel, place.gain) for place in find_inputs(TWO_RECORDERS, [header(titles)])] == places


@pytest.mark.parametrize(
    ("titles", "complaint"), [("CH1|CH2", "--channels Current=CHANNEL"), ("current (mV)|sound", "export it in A")]
)
def test_a_sensor_or_its_scale_is_never_guessed(titles, complaint):
    with pytest.raises(InputError, match=complaint):
        find_inputs(TWO_RECORDERS, [header(titles)])
