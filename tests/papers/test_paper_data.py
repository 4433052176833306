from collections import Counter

import numpy as np
import pytest

from shaftline.papers import inverter_data, propeller_data, published
from shaftline.papers.parts import with_white_noise
from shaftline.papers.tables import Table, ranking
from shaftline.papers.workspace import Workspace


def test_the_full_inverter_set_has_the_papers_7040_samples_and_seven_classes():
    course, test = inverter_data.paper_parts(320, 0.048, 1.0, 0)
    assert course.counts(test) == {"train": 5632, "validation": 704, "test": 704}
    assert np.bincount(test.truth(course.labels)).tolist() == [32, 96, 96, 96, 96, 192, 96]
    assert [*course.train.span, *course.validation.span, *test.span] == list(range(320))
    assert course.rate_hz == 200_000


def test_drive_windows_begin_anywhere_in_the_pwm_period():
    windows = inverter_data.DriveCell((), 24, 0.004, 1.0, (0,)).simulate()
    # The ripple's strongest line is at twice the carrier. Locked sampling would give it one phase, up to its sign.
    lines = np.fft.rfft(np.diff(windows, axis=2) * np.hanning(799), 800)[..., 80]
    assert abs(np.mean(np.exp(1j * np.angle(np.square(lines).sum(axis=1))))) < 0.5


def test_the_full_propeller_set_has_the_papers_16000_windows():
    course, test = propeller_data.paper_parts(500, 0)
    assert course.counts(test) == {"train": 11_200, "validation": 1600, "test": 3200}
    assert [*course.train.span, *course.validation.span, *test.span] == list(range(500))


def test_each_harder_propeller_test_changes_what_it_says_and_reuses_no_run():
    def seen(part, column):
        return {cell.row[column] for cell in part.cells}

    paper, harder = propeller_data.paper_parts(10, 3)[1], propeller_data.harder_parts(4, 3, None)
    for name, unseen in [("new runs", None), ("unseen speeds", "speed"), ("unseen propellers", "propeller")]:
        assert not seen(harder[name], "seed") & seen(paper, "seed")
        for column in ("speed", "propeller"):
            assert seen(harder[name], column) & seen(paper, column) == (
                set() if column == unseen else seen(paper, column)
            )


def test_sea_noise_uses_every_clip_and_leaves_the_current_alone(shared):
    harder = propeller_data.harder_parts(1, 0, shared / "sea-noise")
    noisy = harder["sea noise, 0 dB"].cells
    assert len(Counter(cell.row["noise"] for cell in noisy)) == len(list((shared / "sea-noise").glob("*.flac")))
    clean = harder["new runs"].cells[0].simulate()[0]
    added = noisy[0].simulate()[0] - clean
    assert not added[0].any()
    assert added[1].std() == pytest.approx(clean[1].std(), rel=1e-3)


def test_white_noise_has_the_stated_ratio_and_fills_a_dead_phase_too():
    windows = np.stack([np.full(50_000, 2, np.float32), np.zeros(50_000, np.float32)])[None]
    added = with_white_noise(windows, 20, np.random.default_rng(0)) - windows
    np.testing.assert_allclose(added.var(axis=2), 2 / 100, rtol=0.03)


def test_a_finished_step_is_done_again_only_when_its_settings_change(tmp_path):
    steps = iter(range(9))
    assert [Workspace(tmp_path).remembered("step", seed, steps.__next__) for seed in (1, 2, 1)] == [0, 1, 0]


def test_the_published_tables_add_up():
    for row in (*published.PROPELLER_2.values(), *published.PROPELLER_3.values()):
        *cells, average = row.values()
        assert np.mean(cells) == pytest.approx(average, abs=6e-5)
    for row in published.INVERTER_5.values():
        precision, recall, f1 = np.reshape(list(row.values()), (3, 3)).T
        np.testing.assert_allclose(2 * precision * recall / (precision + recall), f1, atol=1e-4)


@pytest.mark.parametrize(
    ("ours", "said"),
    [
        ((0.1, 0.2, 0.3), "We have c > b > a. The ranking is the same."),
        ((0.5, 0.2, 0.7), "We have c > a > b. The ranking differs: here a beats b."),
        ((0.1, 1.0, 1.0), "We have b = c > a. The ranking differs: methods that the paper tells apart are tied here."),
    ],
)
def test_a_ranking_says_where_it_departs_from_the_papers(ours, said):
    def cells(scores):
        return {name: {"score": score} for name, score in zip("abc", scores, strict=True)}

    assert ranking(cells(ours), cells((0.7, 0.8, 0.9)), "score") == f"By score, the paper has c > b > a. {said}"


def test_a_table_sets_the_papers_figure_beside_ours():
    table = Table("T", {"a": {"x": 0.5, "s": 2}, "b": {"x": 1, "s": 0.25}}, {"a": {"x": 0.9988, "s": 3}}, plain=("s",))
    assert table.grid == [["", "x", "s"], ["a", "50.00 (99.88)", "2 (3)"], ["b", "100.00", "0.25"]]
    assert "simulated" in table.heading
