"""Finding the phase currents, and taking the channels that a user names."""

import numpy as np
import pandas as pd
import pytest

from shaftline.channels import phase_currents, select
from shaftline.channels.units import described
from shaftline.errors import InputError
from shaftline.files import open_source
from shaftline.recording import Channel, Recording


def capture(titles):
    """Each channel holds its own place, counted from 1."""
    channels = [described(title) for title in titles.split("|")] if isinstance(titles, str) else titles
    return Recording(np.arange(1.0, len(channels) + 1)[:, None] * np.ones(40), rate_hz=100, channels=channels)


def places(source):
    recording = Recording.from_source(source)
    return " ".join(f"{name}{x:g}" for name, x in zip(recording.channels, recording.samples[:, 0], strict=True))


@pytest.mark.parametrize(
    ("titles", "found"),
    [
        ("ia|ib|ic", "A1 B2 C3"),
        ("IC|speed|IA", "A3 C1"),
        ("ix|iy|iz|ia|ib|ic", "A4 B5 C6 X1 Y2 Z3"),
        ("ia|ib|ix|iy", "A1 B2 X3 Y4"),
        ("va|vb|vc|ia|ib|ic|id|iq|if|idc|in", "A4 B5 C6"),
        ("U_U|U_V|U_W|I_U|I_V|I_W", "A4 B5 C6"),
        ("U|V|W", "A1 B2 C3"),
        ("R|S|T", "A1 B2 C3"),
        ("IR|IY|IB", "A1 B2 C3"),
        ("L1|L2|L3", "A1 B2 C3"),
        ("L1 (V)|L2 (V)|L3 (V)|L1 (A)|L2 (A)|L3 (A)", "A4 B5 C6"),
        ("UL1|UL2|UL3|IL1|IL2|IL3", "A4 B5 C6"),
        ("I1|I2|I3|I4|U21|U32", "A1 B2 C3"),
        ("I1|I2|I3|I4|I5|I6", "A1 B2 C3 X4 Y5 Z6"),
        ("a1|b1|c1|a2|b2|c2", "A1 B2 C3 X4 Y5 Z6"),
        ("ia2|ib2|ia1|ib1|ic1", "A3 B4 C5 X1 Y2"),
        ("i_u1|i_v1|i_w1|i_u2|i_v2|i_w2", "A1 B2 C3 X4 Y5 Z6"),
        ("isa|isb|isc|isd|isq", "A1 B2 C3"),
        ("ias|ibs|ics", "A1 B2 C3"),
        ("ia_ref|ib_ref|ia|ib|ia*|ib*|Ia RMS|Ib RMS", "A3 B4"),
        ("i_a_A|i_b_A|i_c_A|v_a_V", "A1 B2 C3"),
        ("Current - Phase A|Current - Phase B|Current - Phase C|Active Current [A]|Hall", "A1 B2 C3"),
        ("Voltage Phase A|Voltage Phase B|Phase A (A)|Phase B (A)", "A3 B4"),
        ("phaseCurrentU|phaseCurrentV|phaseVoltageU|phaseVoltageV", "A1 B2"),
        ("Strom L1|Strom L2|Strom L3|Spannung L1", "A1 B2 C3"),
        ("DAQ_Va_V|DAQ_Vb_V|DAQ_Ia_I|DAQ_Ib_I", "A3 B4"),
        ("F1-IA|F2-IB|F3-IC|F4-IG|F5-VA|F6-VB", "A1 B2 C3"),
        ("V(a)|V(b)|I(La)|I(Lb)|I(Lc)", "A3 B4 C5"),
        ("Vabc[0]|Vabc[1]|Vabc[2]|Iabc[0]|Iabc[1]|Iabc[2]|Idq[0]|Idq[1]", "A4 B5 C6"),
        ("Am1:Measured current:1|Am1:Measured current:2|Am1:Measured current:3|Speed", "A1 B2 C3"),
        ("Am1:Measured current|Am2:Measured current|Am3:Measured current", "A1 B2 C3"),
        ("Iabc[1]|Iabc[2]", "A1 B2"),
        ("current_0|current_1|current_2", "A1 B2 C3"),
        ("voltage0|voltage1|Phase 0 (A)|Phase 1 (A)", "A3 B4"),
        ("|".join(f"curr{k}" for k in range(6)), "A1 B2 C3 X4 Y5 Z6"),
        ("IL0|IL1|IL2|IL3", "A2 B3 C4"),
        ("I[1]|I[2]|I[3]|I[4]|I[5]|I[6]", "A1 B2 C3 X4 Y5 Z6"),
        ("Iabc(:,1)|Iabc(:,2)|Iabc(:,3)", "A1 B2 C3"),
        ("ScopeData[1]|ScopeData[2]|ScopeData[3]", "A1 B2 C3"),
        ("Data_1|Data_2|Data_3", "A1 B2 C3"),
        ("CH1|CH3", "A1 B2"),
        ("C1|C2|C3", "A1 B2 C3"),
        ("Channel A (V)|Channel B (V)|Channel C (V)", "A1 B2 C3"),
        ("Dev1/ai0|Dev1/ai1|Dev1/ai2|Dev1/ai3|Dev1/ai4|Dev1/ai5", "A1 B2 C3 X4 Y5 Z6"),
        ("CH1 (V)|CH2 (A)|CH3 (A)|CH4 (A)", "A2 B3 C4"),
    ],
)
def test_currents_are_found_by_name_and_unit(titles, found):
    assert places(phase_currents(capture(titles))) == found


@pytest.mark.parametrize(
    "titles",
    [
        "va|vb|vc",
        "Vabc[0]|Vabc[1]|Vabc[2]",
        "id|iq",
        "I0|I1|I2",
        "x|y|z",
        "a_x|a_y|a_z",
        "depth|roll|pitch",
        "CH1|CH2|CH3|CH4",
        "CH1|CH2|speed",
        "I(L1)|I(L3)|I(L4)",
        "ia_grid|ib_grid|ia_motor|ib_motor",
        "IR|IS|IT|IU|IV|IW",
    ],
)
def test_doubt_lists_the_candidates_and_asks(titles):
    with pytest.raises(InputError, match="--channels") as caught:
        phase_currents(capture(titles))
    assert all(title in str(caught.value) for title in titles.split("|"))


@pytest.mark.parametrize("titles", ["ia", "current / A|sound / Pa", [Channel(f"CH{k}", "full scale") for k in (1, 2)]])
def test_sound_or_one_channel_needs_a_model(titles):
    with pytest.raises(InputError, match="--model"):
        phase_currents(capture(titles))


@pytest.mark.parametrize(
    ("titles", "choice", "found"),
    [
        ("CH1|CH2|CH3|CH4", "A=CH1,B=CH2,X=CH3,Y=-CH4", "A1 B2 X3 Y-4"),
        ("CH1|CH2|CH3|CH4", " c = ch1 ; a = - ch4 ", "A-4 C1"),
        ("CH1|CH2|CH3|CH4", {"b": "CH1", "a": "-CH2"}, "A-2 B1"),
        ("CH1|CH2|CH3|CH4", "ch1,ch2,ch3,ch4", "A1 B2 X3 Y4"),
        ("CH1|CH3|CH4", "3,4", "A2 B3"),
        ("red|green|blue", ["blue", "-red"], "A3 B-1"),
        ("red|green|blue", "3,1", "A3 B1"),
        ("va|vb|vc", "va,vb,vc", "A1 B2 C3"),
        ("ia|ib|ic", "ic,ia", "A1 C3"),
        ("V(n1,n2)|Probe (mV)|Probe (mV)", "V(n1,n2),#3", "A1 B3"),
        ("left (A)|right (A)", "RIGHT,left", "A2 B1"),
        ([Channel(f"CH{k}", "full scale") for k in (1, 2)], "CH1,CH2", "A1 B2"),
    ],
)
def test_a_users_choice_is_accepted(titles, choice, found):
    assert places(phase_currents(select(capture(titles), choice))) == found


@pytest.mark.parametrize(
    ("choice", "complaint"),
    [
        ("CH1,CH9", "no channel 'CH9'.*'CH1', 'CH2', 'CH3'"),
        ("A=CH1,B=CH1", "twice"),
        ("A=CH1,a=CH2", "twice"),
        (" , ", "empty"),
        ("A=CH1,X=CH2", "two or three of A, B, C"),
        ("A=CH1,B=CH2,X=CH3", "two or three of A, B, C"),
    ],
)
def test_a_wrong_choice_is_explained(choice, complaint):
    with pytest.raises(InputError, match=complaint):
        phase_currents(select(capture("CH1|CH2|CH3"), choice))


def test_milliamperes_beside_amperes_are_reconciled():
    currents = phase_currents(capture("ia (A)|ib (mA)|ic (kA)"))
    assert (places(currents), {c.unit for c in currents.header.channels}) == ("A1 B0.002 C3000", {"A"})
    assert phase_currents(capture("ia (mA)|ib (mA)")).header.channels[0].unit == "mA"


def test_elements_chosen_from_an_array_keep_their_phases():
    assert places(phase_currents(select(capture("I[0]|I[1]|I[2]"), "I[1],I[2]"))) == "B2 C3"


def test_a_data_frames_time_and_units_mean_what_they_would_in_a_file():
    frame = pd.DataFrame({"Time (ms)": np.arange(40) * 10.0, "ia (mA)": 1000.0, "ib (A)": 2.0})
    source = open_source(Recording(frame, rate_hz=100))
    assert source.header.names == ("ia (mA)", "ib (A)")
    assert places(phase_currents(source)) == "A1 B2"
    with pytest.raises(InputError, match="sampled at 100 Hz"):
        open_source(Recording(frame, rate_hz=250))
