"""References from made-up histories."""

import json
import random

import pytest

from analysis.records.history import FIRST_NIGHTS, History, Tolerance, Value
from analysis.records.store import ResultError
from analysis.render.trend import draw

TOLERANCE = Tolerance(0.1, 0.25)
NAME = "disk/local/bandwidth"


def add(history, *values, shape="usual", floor=None):
    for value in values:
        count = len(history.series().get(NAME, {}))
        history.record(f"202601{count + 1:02}T023000Z", {NAME: Value(value, "MB/s", 0.0, shape, floor)}, {})


@pytest.fixture
def history(tmp_path):
    return History(tmp_path)


@pytest.mark.parametrize(
    ("values", "drop"),
    [([100, 101, 99, 100], 0.1), ([100, 105, 95, 100, 106, 94], 0.148), ([100, 150, 60, 100], 0.25)],
)
def test_the_allowed_drop_follows_the_noise_within_its_bounds(history, values, drop):
    add(history, *values)
    reference = history.accept(TOLERANCE)[NAME]
    assert reference.value == 100
    assert reference.allowed_drop(TOLERANCE) == pytest.approx(drop, abs=0.002)
    assert history.references() == {NAME: reference}


def test_one_night_takes_its_noise_from_its_repeats(history):
    history.record("20260101T023000Z", {NAME: Value.of([90, 95, 100, 105, 110], "MB/s", "usual")}, {})
    assert history.accept(TOLERANCE)[NAME].allowed_drop(TOLERANCE) == pytest.approx(0.172, abs=0.002)


def test_noise_of_4_percent_rarely_fails_and_a_slow_down_of_30_does(tmp_path):
    noise = random.Random(1)
    false_alarms = missed = 0
    for site in range(20):
        history = History(tmp_path / str(site))
        add(history, *(noise.lognormvariate(0, 0.04) for _ in range(10)))
        reference = history.accept(TOLERANCE)[NAME]
        floor = reference.value * (1 - reference.allowed_drop(TOLERANCE))
        nights = [noise.lognormvariate(0, 0.04) for _ in range(100)]
        false_alarms += sum(night < floor for night in nights)
        missed += sum(0.7 * night >= floor for night in nights)
    assert false_alarms < 20
    assert missed == 0


@pytest.mark.parametrize("level", [60, 150])
def test_accepting_a_new_level_leaves_out_the_old(history, level):
    add(history, 100, 101, 99)
    history.accept(TOLERANCE)
    add(history, 100, level - 1, level + 1)
    reference = history.accept(TOLERANCE)[NAME]
    assert (reference.value, len(reference.nights)) == (level, 2)
    assert len(history.accept(TOLERANCE, nights=4)[NAME].nights) == 4


def test_the_first_reference_comes_by_itself_and_then_stays(history):
    add(history, *[100] * (FIRST_NIGHTS - 1))
    assert history.accept_first() == {}
    add(history, 100)
    assert history.accept_first()[NAME].value == 100
    add(history, *range(98, 70, -2))
    assert history.accept_first() == {}
    assert history.references()[NAME].value == 100


def test_values_of_another_size_of_check_are_not_mixed(history):
    add(history, 100, 100, 100)
    add(history, 300, shape="larger")
    assert history.accept(TOLERANCE)[NAME].value == 300


def test_nothing_to_accept_is_an_error(history):
    with pytest.raises(ResultError, match="holds no night"):
        history.accept(TOLERANCE)
    add(history, 100)
    with pytest.raises(ResultError, match=r"no series matches 'dsik/\*'"):
        history.accept(TOLERANCE, ["disk/*", "dsik/*"])
    assert history.references() == {}


@pytest.mark.parametrize("entry", [{"value": 1}, {"value": "1", "unit": "", "noise": 0, "shape": ""}, []])
def test_a_damaged_night_is_named(history, entry):
    add(history, 100)
    (path,) = (history.root / "history").iterdir()
    path.write_text(json.dumps({"schema_version": 1, "series": {NAME: entry}}))
    with pytest.raises(ResultError, match=f"{path.name} is damaged"):
        history.series()


def test_the_trend_rings_the_nights_that_failed(history):
    add(history, 100, 95, 70, floor=90)
    line, rings = draw(history.series(), "Made up").axes[0].lines
    assert (list(line.get_ydata()), list(rings.get_ydata())) == ([100, 95, 70], [70])


def trend_of(history, names):
    history.record("20260101T023000Z", {name: Value(100, "MB/s", 0.0, "usual", None) for name in names}, {})
    return draw(history.series(), "Made up")


def test_no_two_series_of_the_trend_look_alike(history):
    names = [f"null/{case}/share_of_root" for case in ("entries", "batches", "uncompressed")]
    names += [NAME, "store/locality/bandwidth", "store/page/bandwidth"]
    handles = trend_of(history, names).legends[0].legend_handles
    assert len({(handle.get_color(), handle.get_marker()) for handle in handles}) == len(names)


def test_each_column_of_the_trend_has_a_time_axis(history):
    figure = trend_of(history, [NAME, "disk/local/share_of_fio", "store/page/bandwidth"])
    dated = [axes.get_title() for axes in figure.axes if axes.axison and axes.get_xlabel() and axes.get_xticklabels()]
    assert dated == ["disk: share of the ceiling", "store: bandwidth"]
