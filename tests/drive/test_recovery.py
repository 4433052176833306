import csv
import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shaftline.advice import NEUTRALS
from shaftline.errors import InputError
from shaftline.recovery import ROTOR_ANGLES_RAD, recover, references
from shaftline.switches import SWITCHES, category, parse_switches
from shaftline.windings import AXES_RAD

KNOWN = [
    ("set-off", "isolated", 0.5, 2.0),
    ("set-off", "joined", 0.5, 2.0),
    ("min-loss", "isolated", 0.555, 1.5),
    ("max-torque", "isolated", 0.577, 2.0),
    ("min-loss", "joined", 0.542, 1.333),
    ("max-torque", "joined", 0.694, 1.73),
    ("half-leg", "isolated", 0.555, 1.25),
    ("half-leg", "joined", 0.542, 1.167),
]


@pytest.mark.parametrize(("name", "neutrals", "torque_pu", "loss_pu"), KNOWN)
def test_every_single_fault_gives_the_known_torque_and_loss(name, neutrals, torque_pu, loss_pu):
    for switch in SWITCHES:
        strategy = next(found for found in recover(switch, neutrals=neutrals).strategies if found.name == name)
        assert (strategy.torque_pu, strategy.copper_loss_pu) == pytest.approx((torque_pu, loss_pu), rel=0.002)
        assert strategy.shaft_speed_pu == pytest.approx(torque_pu**0.5, rel=0.002)


@settings(max_examples=60)
@given(st.sets(st.sampled_from(SWITCHES), min_size=1, max_size=5), st.sampled_from(NEUTRALS))
def test_references_make_smooth_torque_without_the_open_switches(switches, neutrals):
    strategies = {found.name: found for found in recover(sorted(switches), neutrals=neutrals).strategies}
    for name in strategies:
        currents = references(name, sorted(switches), neutrals=neutrals)
        current_dq = np.exp(1j * np.array(AXES_RAD)) @ currents / 3 * np.exp(-1j * ROTOR_ANGLES_RAD)
        np.testing.assert_allclose(current_dq, 1j, atol=1e-6)
        np.testing.assert_allclose(
            currents.reshape(1 if neutrals == "joined" else 2, -1, 360).sum(axis=1), 0, atol=1e-6
        )
        for switch in switches:
            assert (currents[SWITCHES.index(switch) // 2] * (1 if switch[1] == "+" else -1)).max() <= 0
    if "min-loss" in strategies:
        assert strategies["half-leg"].copper_loss_pu <= strategies["min-loss"].copper_loss_pu
        assert strategies["min-loss"].copper_loss_pu <= strategies["max-torque"].copper_loss_pu + 1e-4
        assert strategies["max-torque"].torque_pu >= strategies["min-loss"].torque_pu - 1e-4


def test_it_says_when_no_smooth_torque_is_possible():
    """Two sets that each pulse along an axis of their own can still turn the vector; one alone cannot."""
    assert [found.name for found in recover("A+ A- Z+ Z-").strategies] == ["half-leg", "min-loss", "max-torque"]
    advice = recover("A+ A- B+ B- X+ X-")
    assert advice.strategies == ()
    assert "no smooth torque" in advice.summary


def test_the_command_prints_json_and_exports_references(shaftline_command, tmp_path):
    done = shaftline_command("recover", "--open", "vt1", "--neutrals", "Joined", "--json", "--out", tmp_path / "r.csv")
    strategies = {found["name"]: found for found in json.loads(done.stdout)["strategies"]}
    rows = [
        row for row in csv.DictReader((tmp_path / "r.csv").read_text().splitlines()) if row["strategy"] == "max-torque"
    ]
    assert [int(row["rotor_angle_deg"]) for row in rows] == list(range(360))
    assert max(float(row["ib_pu"]) for row in rows) == pytest.approx(
        1 / strategies["max-torque"]["torque_pu"], rel=1e-3
    )


def test_switch_names_and_the_papers_categories():
    assert parse_switches("vt1,VT4; b\N{MINUS SIGN} vt2") == ("A+", "A-", "B-", "C-")
    table_1 = {
        "VT3": "UBAST",
        "VT2": "LBAST",
        "VT1 VT5": "SSUBADT",
        "VT2 VT4": "SSLBADT",
        "VT3 VT4": "CSBADT",
        "VT5 VT2": "SSBADT",
    }
    assert {names: category(parse_switches(names)) for names in table_1} == table_1
    assert category(["A+", "X+"]) is None
    with pytest.raises(InputError, match="'D\\+' is no switch"):
        parse_switches("D+")
