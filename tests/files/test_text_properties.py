"""Any table, written in any of the ways that people write one, reads back the same."""

import numpy as np
import pytest
from files.waves import read, saved, units
from hypothesis import given, settings
from hypothesis import strategies as st

from shaftline.errors import ShaftlineError
from shaftline.files.text import body

NAMES = ["ia", "Ib", "I_W", "CH4", "Strom", "speed", "v_dc", "Température"]
TITLES = [[], ["Bench test 7"], ["Rig 2, port thruster", "", "Operator: night shift"], ["# exported 2024-03-01 10:15"]]


@settings(max_examples=300)
@given(
    seed=st.integers(0, 2**32 - 1),
    count=st.sampled_from([3, 9, 60, 400]),
    names=st.lists(st.sampled_from(NAMES), min_size=1, max_size=6, unique=True),
    rate_hz=st.sampled_from([20.0, 1024.0, 3000.0, 5e4, 2e6]),
    start_steps=st.sampled_from([0, -40, 12345]),
    time_unit=st.sampled_from([("s", 1), ("ms", 1e3), ("µs", 1e6)]),
    time_name=st.sampled_from(["time", "TIME", "t", "Zeit"]),
    marks=st.sampled_from([",.", ";.", ";,", "\t.", "\t,", "|.", " .", " ,"]),
    spelling=st.sampled_from(["{!r}", "{:.6e}", "{:+.5E}", "{:.3f}", "{:12.4f}", '"{:.5g}"']),
    size=st.sampled_from([1e-3, 1, 1e4]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-le"]),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
    titles=st.sampled_from(TITLES),
    units_row=st.booleans(),
    trailing=st.booleans(),
    blank_rows=st.booleans(),
)
def test_any_table_written_any_way_reads_back_the_same(
    tmp_path_factory, seed, count, names, rate_hz, start_steps, time_unit, time_name, marks, spelling, size,
    encoding, newline, titles, units_row, trailing, blank_rows,
):  # fmt: skip
    random, (separator, decimal), (unit, scale) = np.random.default_rng(seed), marks, time_unit
    cells = [[spelling.format(x) for x in row] for row in (size * random.normal(size=(count, len(names)))).tolist()]
    stamps = ((start_steps + np.arange(count)) * scale / rate_hz).tolist()
    table = [[cell.replace(".", decimal) for cell in (repr(t), *row)] for t, row in zip(stamps, cells, strict=True)]
    header = [[time_name, *names], [unit, *(["A"] * len(names))]] if units_row else [[f"{time_name}[{unit}]", *names]]
    lines = [separator.join(row) + separator * trailing for row in header + table]
    for at in random.integers(0, len(lines), 3 * blank_rows):
        lines.insert(at, separator * len(names) * (at % 2))

    path = saved(tmp_path_factory.getbasetemp(), titles + lines, encoding=encoding, newline=newline)
    recording = read(path)

    assert list(recording.channels) == names
    assert units(recording) == ["A" * units_row] * len(names)
    assert (recording.rate_hz, recording.gaps) == (pytest.approx(rate_hz, rel=1e-9), ())
    assert recording.start_s == pytest.approx(start_steps / rate_hz)
    assert recording.samples.T.tolist() == [[float(cell.strip('"')) for cell in row] for row in cells]


@settings(max_examples=25)
@given(block_bytes=st.integers(300, 9000), seed=st.integers(0, 1000))
@pytest.mark.filterwarnings("ignore::shaftline.errors.ShaftlineWarning")
def test_the_size_of_a_read_changes_nothing(tmp_path_factory, block_bytes, seed):
    random = np.random.default_rng(seed)
    kept = np.delete(np.arange(900), [*range(200, 230), 400 + seed % 300])
    values = random.normal(size=len(kept)).round(4)
    lines = [f"{k / 1000:.3f},{x}" for k, x in zip(kept, values, strict=True)]
    path = saved(tmp_path_factory.getbasetemp(), ["time,ia", *lines], newline="\r\n")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(body, "BLOCK_BYTES", block_bytes)
        recording = read(path)
    assert recording.samples.tolist() == [values.tolist()]
    assert len(recording.gaps) == 2
    np.testing.assert_allclose(recording.times_s, kept / 1000, atol=1e-9)


@settings(max_examples=400)
@given(
    st.lists(
        st.sampled_from([*',,;\t \n\n\n"#:-e(', "0", "1", "2.5", "7,25", "time", "ia", "nan", "∞", "10:00:01"]),
        max_size=60,
    )
)
@pytest.mark.filterwarnings("ignore::shaftline.errors.ShaftlineWarning")
def test_any_text_is_read_or_refused_in_one_line(tmp_path_factory, pieces):
    path = saved(tmp_path_factory.getbasetemp(), ["".join(pieces)], newline="")
    try:
        assert np.isfinite(read(path, rate_hz=1).samples).all()
    except ShaftlineError as error:
        assert str(error).startswith(f"{path}: ")
        assert "\n" not in str(error)
        assert error.__cause__ is None
