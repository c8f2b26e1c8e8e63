"""Files that pin a vehicle's figures."""

import pytest

import fishtail as ft
from fishtail.bench import check, measure_all


@pytest.fixture(scope="module")
def results():
    return measure_all(["sedan", "delivery-scooter"], ["top_speed_kmh", "accel_0_100_s", "sine_dwell_pass"])


@pytest.fixture
def faults(results, tmp_path):
    def of(text, encoding="utf-8"):
        (tmp_path / "envelope.toml").write_bytes(text.encode(encoding))
        return check(results, tmp_path / "envelope.toml")

    return of


def test_a_vehicle_s_own_table_overrides_the_common_ranges(faults):
    common = "version = 1\ntop_speed_kmh = [100, 200]\n"
    (fault,) = faults(common)
    assert fault.startswith("delivery-scooter: top_speed_kmh is 4")
    assert fault.endswith("should be from 100 to 200")
    assert faults(common + "[delivery-scooter]\ntop_speed_kmh = { max = 50 }") == []


def test_a_missing_figure_and_a_wrong_verdict_are_faults(faults):
    assert faults("accel_0_100_s.max = 9\n[sedan]\nsine_dwell_pass = false") == [
        "sedan: sine_dwell_pass is a pass, and should be a fail",
        "delivery-scooter: accel_0_100_s is missing (it does not reach 100 km/h), and should be at most 9",
    ]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_it_reads_as_people_save_it(faults, encoding):
    assert (
        len(
            faults(
                '[SEDAN]\r\nTop-Speed-KMH.Min = 300\r\n["Delivery Scooter"]\r\ntop_speed_kmh = [1, inf]',
                encoding,
            )
        )
        == 1
    )


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("", "no range for 'sedan'"),
        ("[sedan]\ntop_speed_kmh = [1, 2]", "no range for 'delivery-scooter'"),
        ("top_speed_kmh = [1, 300]\n[sedna]\ntop_speed_kmh = [1, 2]", "'sedna'.*did you mean 'sedan'"),
        ("top_speed = [1, 2]", "did you mean 'top_speed_kmh'"),
        ("top_speed_kmh = 200", r"top_speed_kmh must be \[least, most\]"),
        ("top_speed_kmh = [nan, 2]", r"top_speed_kmh must be \[least, most\]"),
        ("top_speed_kmh = { min = 1, mxa = 2 }", "min, max or both"),
        ("[sedan]\nskidpad_g = [2, 1]", "sedan.skidpad_g has its least"),
        ("sine_dwell_pass = [0, 1]", "true or false"),
        ("version = 2\ntop_speed_kmh = [1, 2]", "needs a newer Fishtail"),
    ],
)
def test_one_that_could_not_do_its_job_is_refused(faults, text, named):
    with pytest.raises(ft.FileError, match=f"envelope.toml: .*{named}"):
        faults(text)
