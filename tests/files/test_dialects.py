"""One capture, laid out as many instruments and programs lay it out. The finder knows none of them by name."""

import bz2
import gzip
import lzma
import re
from datetime import datetime, timedelta

import pytest
from files.waves import TIMES_S, assert_is_the_capture, read, rows, saved, units


def beside(notes, lines, blank=",,"):
    return [f"{notes[k] if k < len(notes) else blank},{line}" for k, line in enumerate(lines)]


def commas(lines):
    return [line.replace(".", ",") for line in lines]


def dated(spelling, separator=",", start=datetime(2024, 12, 31, 23, 59, 59, 970000)):
    stamps = [(start + timedelta(seconds=t)).strftime(spelling) for t in TIMES_S]
    return [separator.join([stamp, *line.split(",")]) for stamp, line in zip(stamps, rows("{a},{b},{c}"), strict=True)]


CH, PLAIN = ["CH1", "CH2", "CH3"], ["ia", "ib", "ic"]
NONE, AMPS, VOLTS = [""] * 3, ["A"] * 3, ["V"] * 3
LVM = [
    "LabVIEW Measurement\t",
    "Separator\tTab",
    "Date\t2013/02/19",
    "***End_of_Header***\t",
    "\t",
    "Channels\t3\t\t\t",
]
LVM += ["Samples\t300\t300\t300\t", "Y_Unit_Label\tA\tA\tA\t", "X0\t0.0E+0\t0.0E+0\t0.0E+0\t"]
LVM += ["Delta_X\t0.000200\t0.000200\t0.000200\t", "***End_of_Header***\t\t\t\t"]

DIALECTS = {
    "settings beside the samples": (
        beside(
            ["Record Length,3.0e+02,", "Sample Interval,2.0e-04,", ",,", "Probe Atten,1.0,"],
            rows("  {t:.9f},{a},{b},{c},"),
        ),
        CH,
        NONE,
    ),
    "settings with units beside the samples": (
        beside(['"Record Length",300,"Points"', '"Sample Interval",2e-4,s'], rows(), '"",,'),
        CH,
        NONE,
    ),
    "titles beside settings": (
        beside(
            ["Record Length,300,", "Sample Interval,0.0002,"], ["Source,CH1,CH2,CH3", "Second,Volt,Volt,Volt", *rows()]
        ),
        CH,
        ["Volt"] * 3,
    ),
    "settings above, with empty labels": (
        [
            "Model,MSO54",
            "",
            "Horizontal Units,s",
            "Sample Interval,2e-04",
            "Record Length,300",
            "Vertical Units,A,A,A",
            "Vertical Scale,5,5,5",
            ",,,",
            "Label,,,",
            "TIME,CH1,CH2,CH3",
            *rows("{t:.6e},{a},{b},{c}"),
        ],
        CH,
        AMPS,
    ),
    "a time column for each channel": (
        [
            "Channel,CH1,,Channel,CH2,,Channel,CH3",
            "Vertical Units,A,,Vertical Units,A,,Vertical Units,A",
            "",
            "TIME,CH1,,TIME,CH2,,TIME,CH3",
            *rows("{t},{a},,{t},{b},,{t},{c}"),
        ],
        CH,
        AMPS,
    ),
    "settings prefixed by channel": (
        [
            "Record Length,Analog:300",
            "Sample Interval,Analog:2.000000E-04",
            "Vertical Units,CH1:A,CH2:A,CH3:A",
            "Horizontal Scale,0.005",
            "Source,CH1,CH2,CH3",
            "Second,Value,Value,Value",
            *rows(),
        ],
        CH,
        AMPS,
    ),
    "an index with its increment among the titles": (
        ["X,CH1,CH2,CH3,Start,Increment,", "Sequence,Volt,Volt,Volt,0e0,2.000000e-04,", *rows("{n},{a},{b},{c},")],
        CH,
        ["Volt"] * 3,
    ),
    "no time, and the step assigned among the titles": (
        ["CH1(V),CH2(V),CH3(V),t0 = 0s,tInc = 2e-04,", *rows("{a},{b},{c},,,")],
        ["CH1(V)", "CH2(V)", "CH3(V)"],
        VOLTS,
    ),
    "digits for names and an empty tail": (
        [
            "x-axis,1,2,3",
            "second,Ampere,Ampere,Ampere",
            *rows("{t:+.4E},{a:+.5E},{b:+.5E},{c:+.5E}"),
            "+6.0E-02,,,",
            "+6.02E-02,,,",
        ],
        ["1", "2", "3"],
        ["Ampere"] * 3,
    ),
    "semicolons, decimal commas and milliseconds": (
        ["Temps;Canal A;Canal B;Canal C", "(ms);(mV);(mV);(mV)", "", *commas(rows("{ms:.4f};{a};{b};{c}"))],
        ["Canal A", "Canal B", "Canal C"],
        ["mV"] * 3,
    ),
    "names in a keyed row": (
        [
            '"Header Size"  ,5',
            '"TraceName"  ,"CH1  ","CH3  ","CH4  "',
            '"VUnit"  ,"A  ","A  ","A  "',
            '"HUnit"  ,"s ","s ","s "',
            '"Time"  ,"12:33:56.1  ","12:33:56.1  ","12:33:56.1  "',
            "",
            *rows("  {t:.5E},   {a},   {b},  {c},"),
        ],
        ["CH1", "CH3", "CH4"],
        AMPS,
    ),
    "names in a keyed row, and no time": (
        [
            '"TraceName","U","V","W"',
            '"BlockSize",300,300,300',
            '"VUnit","A","A","A"',
            '"HResolution",2E-4,2E-4,2E-4',
            '"Date","2019/11/26","2019/11/26","2019/11/26"',
            "",
            *rows(",{a},{b},{c}"),
        ],
        ["U", "V", "W"],
        AMPS,
    ),
    "a unit after a slash": (['"Time / s","ia / A","ib / A","ic / A"', *rows()], PLAIN, AMPS),
    "columns padded with spaces": (
        ["   Time      ia     ib      ic", *rows("  {t:.7e} {a:12.5f}  {b:12.5f} {c:12.5f} ")],
        PLAIN,
        NONE,
    ),
    "spaces within titles and between columns": (
        ["Time (ms) ia (A) ib (A) ic (A)", *rows("{ms:.1f} {a} {b} {c}")],
        ["ia (A)", "ib (A)", "ic (A)"],
        AMPS,
    ),
    "tabs and circuit names": (
        ["time\tI(La)\tI(Lb)\tI(c)", *rows("{t:.15e}\t{a}\t{b}\t{c}")],
        ["I(La)", "I(Lb)", "I(c)"],
        NONE,
    ),
    "a comma within a title": (["time,V(n1,d),I(L1),I(L2)", *rows()], ["V(n1,d)", "I(L1)", "I(L2)"], NONE),
    "names in a legend, and numbered columns": (
        [
            "Chart ver 2.0,,,,,",
            "[Charts],,,,,",
            "1,Chart #1,TRUE,1D,,",
            "1,1,2,0,sec,N/A",
            "[Signal Names],,,,,",
            "1,Time (sec),,,,",
            "2,ia,,,,",
            "3,ib,,,,",
            "4,ic,,,,",
            ",,,,,",
            "[Data],,,,,",
            "1,2,3,4,,",
            *rows("{t:g},{a},{b},{c},,"),
        ],
        PLAIN,
        NONE,
    ),
    "measurement file without times": ([*LVM, "X_Value\tia\tib\tic\tComment", *rows("\t{a}\t{b}\t{c}")], PLAIN, AMPS),
    "measurement file with decimal commas": (
        commas([*LVM, "X_Value\tia\tib\tic\tComment", *rows("{t:.6f}\t{a}\t{b}\t{c}")]),
        PLAIN,
        AMPS,
    ),
    "comments above": (["# rig 4", "# Sample rate: 5 kHz", "# ia,ib,ic", *rows("{a},{b},{c}")], PLAIN, NONE),
    "a rate with a thousands mark": (["Sample rate: 5,000 Hz", "ia,ib,ic", *rows("{a},{b},{c}")], PLAIN, NONE),
    "a rate with its unit in the key": (["Sampling frequency [kHz];5", "ia;ib;ic", *rows("{a};{b};{c}")], PLAIN, NONE),
    "titles parted otherwise than the numbers": (["# time ia ib ic", *rows()], PLAIN, NONE),
    "no header at all": (rows(), CH, NONE),
    "an index before the time": ([",time,ia,ib,ic", *rows("{n},{t},{a},{b},{c}")], PLAIN, NONE),
    "numbered columns and an index": ([",0,1,2,3", *rows("{n},{t},{a},{b},{c}")], CH, NONE),
    "time last, in microseconds": (["ia,ib,ic,time_us", *rows("{a},{b},{c},{us:.0f}")], PLAIN, NONE),
    "a column of text": (["state,time,ia,ib,ic,note", *rows("RUN,{t},{a},{b},{c},ok")], PLAIN, NONE),
    "quoted decimal commas": (
        ["time,ia,ib,ic", *(r.replace(".", ",") for r in rows('"{t:.4f}","{a}","{b}","{c}"'))],
        PLAIN,
        NONE,
    ),
    "three rows of titles": (
        [
            '"TOA5","rig","CR6"',
            '"TIMESTAMP","RECORD","ia","ib","ic"',
            '"TS","RN","A","A","A"',
            '"","","Smp","Smp","Smp"',
        ]
        + [line.replace(",", f",{n},", 1) for n, line in enumerate(dated('"%Y-%m-%d %H:%M:%S.%f"'))],
        PLAIN,
        AMPS,
    ),
    "a summary below": (["time,ia,ib,ic", *rows(), "", "Mean,0.1,0.2,0.3", "End of file"], PLAIN, NONE),
    "stray cells to the right": (
        ["time,ia,ib,ic", *(r + ",,max,9.5" * (n % 40 == 3) for n, r in enumerate(rows()))],
        PLAIN,
        NONE,
    ),
    "a blank line after every row": (["time,ia,ib,ic", *(line for row in rows() for line in (row, ""))], PLAIN, NONE),
    "negatives in brackets": (["time,ia,ib,ic", *(re.sub(r"-([\d.]+)", r"(\1)", row) for row in rows())], PLAIN, NONE),
    "a row of gains under the titles": (["time,ia,ib,ic", "Gain,2.5,2.5,2.5", *rows()], PLAIN, NONE),
    "units after the word in": (
        ["in ms,C1 in A,C2 in A,C3 in A", *rows("{ms:.1f},{a},{b},{c}")],
        [f"C{k} in A" for k in "123"],
        AMPS,
    ),
    "an untitled time before each channel": (rows(" {t:.8e} {a}  {t:.8e} {b}  {t:.8e} {c} "), CH, NONE),
    "phase letters under a wide title": (
        ["Rate: 5000 Hz", "Motor test,bench two,March", "U,V,W", *rows("{a},{b},{c}")],
        list("UVW"),
        NONE,
    ),
    "numbers and words for names": (["x-axis,1,2,MATH", "second,A,A,A", *rows()], ["1", "2", "MATH"], AMPS),
    "a keyed row of units": (["time,ia,ib,ic", "Units:,A,A,A", *rows()], PLAIN, AMPS),
    "ISO dates": (["Time_UTC,ia,ib,ic", *dated("%Y-%m-%dT%H:%M:%S.%f+02:00")], PLAIN, NONE),
    "day-first dates over a new year": (["Datum;ia;ib;ic", *commas(dated("%d/%m/%Y %H:%M:%S.%f", ";"))], PLAIN, NONE),
    "month names and a 12-hour clock": (["when,ia,ib,ic", *dated("%d-%b-%Y %I:%M:%S.%f %p")], PLAIN, NONE),
    "date and time apart, over midnight": (["Date,Time,ia,ib,ic", *dated("%d.%m.%Y,%H:%M:%S.%f")], PLAIN, NONE),
    "minutes and seconds": (["time,ia,ib,ic", *dated("%M:%S.%f")], PLAIN, NONE),
    "coarse dates beside fine seconds": (
        ["date,elapsed (s),ia,ib,ic", *rows("2024-01-01 10:00:00,{t},{a},{b},{c}")],
        PLAIN,
        NONE,
    ),
}


@pytest.mark.parametrize("dialect", DIALECTS)
def test_reads_the_same_capture(tmp_path, dialect):
    lines, names, own_units = DIALECTS[dialect]
    recording = read(saved(tmp_path, lines))
    assert_is_the_capture(recording)
    assert (list(recording.channels), units(recording), recording.start_s) == (names, own_units, 0)


@pytest.mark.parametrize(("suffix", "packer"), [("gz", gzip), ("BZ2", bz2), ("xz", lzma)])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_packed_text_reads_the_same(tmp_path, suffix, packer, encoding):
    path = tmp_path / f"capture.csv.{suffix}"
    path.write_bytes(packer.compress(saved(tmp_path, ["time,ia,ib,ic", *rows()], encoding=encoding).read_bytes()))
    assert_is_the_capture(read(path))


@pytest.mark.parametrize(
    ("name", "encoding"), [("Température (°C)", "cp1252"), ("Ток фазы", "cp1251"), ("ポンプの電流", "cp932")]
)
def test_names_survive_a_windows_code_page(tmp_path, name, encoding):
    assert read(saved(tmp_path, [f"time|{name}", *rows("{t}|{a}")], encoding=encoding)).channels == (name,)


def test_one_channel_takes_its_name_and_unit_from_the_settings_beside_it(tmp_path):
    notes = ["Record Length,3e2,", "Sample Interval,2e-4,", ",,", "Source,CH2,", "Vertical Units,A,", "Model,TDS,"]
    recording = read(saved(tmp_path, beside(notes, rows("{t:.6f},{a},"))))
    assert (recording.channels, units(recording), recording.rate_hz) == (("CH2",), ["A"], 5000)


def test_a_header_longer_than_the_first_look_is_passed(tmp_path):
    header = [f"parameter {k},{k}.5" for k in range(6000)]
    assert_is_the_capture(read(saved(tmp_path, [*header, "time,ia,ib,ic", *rows()])))


def test_one_column_with_decimal_commas_is_not_two(tmp_path):
    recording = read(saved(tmp_path, ["ia", "1,5", "-2,25", "3,125"]), rate_hz=10)
    assert recording.samples.tolist() == [[1.5, -2.25, 3.125]]


@pytest.mark.parametrize(
    "cells", [("1.234,5", "2.000", "0,5"), ("1,234.5", "2,000", "0.5"), ("1 234,5", "2 000", "0,5")]
)
def test_thousands_marks_are_not_decimal_marks(tmp_path, cells):
    recording = read(saved(tmp_path, ["n;rpm", *(f"{k};{cell}" for k, cell in enumerate(cells))]), rate_hz=10)
    assert recording.samples.tolist() == [[1234.5, 2000, 0.5]]


@pytest.mark.parametrize("template", ["{t:g} sec,{a} A,{b} A,{c} A", "{ms:g}ms;{a:.4f}A;{b:.4f}A;{c:.4f}A"])
def test_cells_may_carry_their_units(tmp_path, template):
    lines = ["Time,ia,ib,ic", *rows(template)]
    recording = read(saved(tmp_path, commas([lines[0].replace(",", ";"), *lines[1:]]) if ";" in template else lines))
    assert_is_the_capture(recording)
    assert (recording.channels, units(recording)) == (("ia", "ib", "ic"), ["A"] * 3)


def test_cells_that_change_their_range_are_brought_to_one_unit(tmp_path):
    recording = read(saved(tmp_path, ["ia", "1.5 A", "950 mA", "0", "-2.0 A", "1.0 A"]), rate_hz=10)
    assert recording.samples[0].tolist() == pytest.approx([1.5, 0.95, 0, -2, 1])
