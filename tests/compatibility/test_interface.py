"""The public names, arguments and flags are a promise, so none comes, goes or changes by accident."""

from pathlib import Path

from public_interface import LIST, interface

import fishtail as ft


def test_the_interface_is_as_listed():
    """A line may gain an optional argument at its end, and lines may be added. Nothing else is allowed."""
    listed, live = LIST.read_text().splitlines(), interface()
    assert [line for line in listed if line not in live] == [], "this would break programs"
    assert [line for line in live if line not in listed] == [], (
        "run tests/public_interface.py to promise these"
    )


def test_the_reference_has_every_name_and_command():
    page = (Path(__file__).parents[2] / "docs" / "reference.md").read_text()
    commands = {line.split()[2] for line in interface() if line.startswith("$")}
    assert [name for name in (*ft.__all__, *commands) if f"`{name}`" not in page] == []
