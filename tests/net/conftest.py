import pytest
from loopback import Lan


@pytest.fixture
def lan(monkeypatch):
    lan = Lan(monkeypatch)
    yield lan
    lan.close()
