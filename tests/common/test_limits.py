"""Files that are small, but would take very long or very much memory, are refused by a stated limit."""

import pytest

import fishtail as ft
from fishtail.world.files.control_scripts import read_script

CASES = {
    "dotted key": ("a.toml", "a." * 20_000 + "b = 1", ft.load_vehicle, "16 levels"),
    "quoted key": ("a.toml", "[" + '"a#" . ' * 20_000 + "b]", ft.load_vehicle, "16 levels"),
    "lists": ("a.toml", "mass = " + "[\n" * 17 + "]" * 17, ft.load_vehicle, "16 levels"),
    "rows": ("a.csv", "time,throttle\n" + "0,1\n" * 10**6, read_script, "1,000,000 lines"),
    "roads": ("a.toml", "[[roads]]\npoints = [[0, 0], [3e5, 0]]", ft.load_level, "200 km"),
    "stairs": ("a.toml", "[[stairs]]\nat = [0, 0]\nsize = [9, 9, 9]\n" * 501, ft.load_level, "500 stairs"),
    "props": ("a.toml", "[[props]]\nat = [0, 0]\n" * 10_001, ft.load_level, "10,000 props"),
    "log": ("a.gpx", "<gpx>" + "<trkpt/>" * 200_001, ft.load_level, "200,000 points"),
}


@pytest.mark.parametrize("case", CASES)
def test_a_file_past_a_limit_is_refused_by_it(case, tmp_path):
    name, text, read, limit = CASES[case]
    (tmp_path / name).write_text(text)
    with pytest.raises(ft.FishtailError, match=limit):
        read(tmp_path / name)


def test_a_row_of_units_under_a_track_s_headings_is_used(tmp_path):
    (tmp_path / "a.csv").write_text("x,y\nft,ft\n0,0\n500,0\n1000,0\n")
    assert ft.load_level(tmp_path / "a.csv", closed=False).routes["main"].length == pytest.approx(
        304.8, abs=0.1
    )
