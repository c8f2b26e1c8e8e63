import sys

import pytest

from fishtail.cli.main import main


@pytest.fixture
def fishtail(monkeypatch, capsys, tmp_path):
    """Run a command in an empty folder, for its exit code, output and errors."""
    monkeypatch.chdir(tmp_path)

    def call(command):
        monkeypatch.setattr(sys, "argv", ["fishtail", *command.split()])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return call
