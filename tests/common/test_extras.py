import json
from importlib import metadata
from types import SimpleNamespace

import pytest

import fishtail as ft
from fishtail.common.extras import require_extra


@pytest.mark.parametrize(
    ("origin", "command"),
    [
        ({"url": "file:///src", "dir_info": {}}, '".[net]"'),
        ({"url": "file:///f.whl", "archive_info": {}}, '"fishtail[net] @ file:///f.whl"'),
        ({"url": "file:///f", "vcs_info": {"vcs": "git"}}, '"fishtail[net] @ git+file:///f"'),
    ],
)
def test_a_missing_extra_is_installed_from_where_the_package_was(monkeypatch, origin, command):
    installed = SimpleNamespace(read_text={"direct_url.json": json.dumps(origin)}.get)
    monkeypatch.setattr(metadata, "distribution", {"fishtail": installed}.get)
    with pytest.raises(ft.FishtailError) as raised:
        require_extra("net", "no_such_module")
    assert str(raised.value).endswith(f"pip install {command}")
