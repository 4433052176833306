import pytest

from shaftline.advice import NEUTRALS, STRATEGIES
from shaftline.channels import phase_currents
from shaftline.diagnosis.locator import SwitchLocator
from shaftline.errors import InputError
from shaftline.healing.loop import heal
from shaftline.healing.stages import stages
from shaftline.recording import Block
from shaftline.recovery import recover
from shaftline.simulation.drive import preset, simulate_drive
from shaftline.switches import SWITCHES

FAULT_S, PERIOD_S = 0.1, 1 / 35.36
HALF_TORQUE_NM = 0.5 * 3 * 5 * 1.05 * 120


def at_half_torque(open_at_s, neutrals="isolated"):
    control = {"mode": "torque", "command_pu": 0.5}
    return preset(machine={"neutrals": neutrals}, control=control, sensors={"rate_hz": 5000}, open_at_s=open_at_s)


@pytest.mark.parametrize("neutrals", NEUTRALS)
@pytest.mark.parametrize("strategy", STRATEGIES)
def test_every_single_fault_is_healed_within_three_cycles(strategy, neutrals):
    for switch in SWITCHES:
        run = heal(at_half_torque({switch: FAULT_S}, neutrals), strategy=strategy, duration_s=FAULT_S + 5.1 * PERIOD_S)
        (change,), (sound, unhealed, healed) = run.changes, stages(run)
        assert (change.open_switches, change.strategy.name) == ((switch,), strategy)
        assert [finding.condition for finding in run.diagnosis.findings] == [switch]
        assert run.diagnosis.cannot_tell == change.strategy.idle_switches
        assert healed.torque_nm == pytest.approx(HALF_TORQUE_NM, rel=0.02)
        assert healed.copper_loss_w / sound.copper_loss_w == pytest.approx(change.strategy.copper_loss_pu, rel=0.05)
        assert healed.ripple_pu < min(0.05, unhealed.ripple_pu / 5)


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_a_second_fault_is_named_or_narrowed_to_a_pair_within_two_cycles(strategy):
    second_s = FAULT_S + 4 * PERIOD_S
    for second in SWITCHES[1:]:
        run = heal(
            at_half_torque({"A+": FAULT_S, second: second_s}), strategy=strategy, duration_s=second_s + 3 * PERIOD_S
        )
        if second in run.changes[0].strategy.idle_switches:
            assert len(run.changes) == 1
            continue
        _, change = run.changes
        assert second in change.open_switches
        assert len(change.open_switches) == 2 + len(run.diagnosis.one_of)
        assert second_s < change.at_s < second_s + 2 * PERIOD_S


def test_a_switch_in_a_set_that_is_off_stays_open_when_the_set_is_needed_again():
    sound = simulate_drive(at_half_torque({}), duration_s=0.4)
    faulty = simulate_drive(at_half_torque({"A+": FAULT_S}), duration_s=0.4)
    locator = SwitchLocator(phase_currents(sound).header)
    strategies = {found.name: found for found in recover(["A+"]).strategies}
    named_at = next(block for block in faulty.blocks(1) if locator.feed(block)).start_s
    locator.expect(strategies["set-off"])
    locator.expect(strategies["half-leg"])
    still_off = sound.samples[:, round(named_at * sound.rate_hz) + 1 :] * [[0], [0], [0], [1], [1], [1]]
    locator.feed(Block(still_off, named_at + 1 / sound.rate_hz))
    assert "A+" in locator.diagnosis().blamed


def test_with_a_leg_out_the_other_two_share_the_blame():
    run = heal(at_half_torque({"A+": FAULT_S, "B+": 0.2}), strategy="min-loss", duration_s=0.3)
    assert run.diagnosis.one_of == (("B+", "C-"),)
    assert {"B+", "C-"} <= set(run.diagnosis.cannot_tell)


def test_a_sound_drive_is_left_alone():
    run = heal(at_half_torque({}), duration_s=0.2)
    assert (run.changes, run.diagnosis.status) == ((), "healthy")
    assert (run.recording.samples == run.unhealed.samples).all()


def test_three_phases_cannot_heal():
    with pytest.raises(InputError, match="six phases"):
        heal(preset(machine={"phases": 3}))
