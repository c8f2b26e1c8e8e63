"""Notices when a vehicle file, or a file that it is based on, is saved."""

from contextlib import suppress
from pathlib import Path

from fishtail.common.errors import FishtailError
from fishtail.common.toml_files import read_toml, with_plain_keys
from fishtail.spec.loading import MAX_BASES, catalogue_name

_INTERVAL = 0.1  # s

_Stamp = tuple[int, int, int] | None


class FileWatcher:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._files = self._chain()
        self._applied = self._seen = self._stamps()
        self._waited = 0.0

    def saved(self, seconds: float) -> bool:
        """True once for each save. It waits for two equal polls, since an editor may first empty a file."""
        self._waited += seconds
        if self._waited < _INTERVAL:
            return False
        before, self._seen, self._waited = self._seen, self._stamps(), 0.0
        if self._seen != before or self._seen == self._applied:
            return False
        self._files = self._chain()
        self._applied = self._seen = self._stamps()
        return True

    def _chain(self) -> list[Path]:
        files = [self.path]
        with suppress(FishtailError):  # Loading the vehicle reports it.
            while len(files) <= MAX_BASES:
                base = with_plain_keys(read_toml(files[-1]), files[-1]).get("base")
                if not isinstance(base, str) or catalogue_name(base):
                    break
                files.append(files[-1].parent / base.replace("\\", "/"))
        return files

    def _stamps(self) -> list[_Stamp]:
        return [_stamp(path) for path in self._files]


def _stamp(path: Path) -> _Stamp:
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino
