import re
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import get_args

import pytest

from fishtail import retro
from fishtail.retro.events import EventType

PAGES = {
    page.name: page.read_text(encoding="utf-8")
    for page in (Path(__file__).parents[2] / "docs").glob("retro*.md")
}


@pytest.mark.parametrize("name", ["retro.md", "retro-presets.md"])
def test_the_examples_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for file, text in re.findall(r"```toml\n# (\S+)\n(.*?)```", PAGES[name], re.DOTALL):
        Path(file).write_text(text, encoding="utf-8")
    examples = re.findall(r"```python\n(.*?)```", PAGES[name], re.DOTALL)
    assert examples
    exec("\n".join(examples), {})


def test_the_manual_names_everything_public():
    words = set(re.findall(r"\w+", " ".join(PAGES.values())))
    kinds = [kind for kind in map(vars(retro).get, retro.__all__) if is_dataclass(kind)]
    names = {*retro.__all__, *retro.PRESETS, *retro.SURFACES, *get_args(EventType)}
    names |= {field.name for kind in kinds for field in fields(kind)}
    names |= {name for name in vars(retro.Vehicle) if not name.startswith("_")}
    assert names - words == set()
