import pytest

from fishtail.view.stage import Stage


@pytest.fixture
def stage(monkeypatch):
    monkeypatch.setenv("FISHTAIL_NO_GL", "1")
    with Stage.offscreen((160, 90)) as stage:
        yield stage
