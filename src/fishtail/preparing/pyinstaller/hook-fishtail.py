"""Gives a frozen program Fishtail's data files and portable kernels, and Panda3D's plug-ins."""

import importlib.util
from pathlib import Path
from typing import Any

from PyInstaller.config import CONF
from PyInstaller.utils.hooks import collect_data_files, collect_dynamic_libs, collect_submodules, logger

from fishtail.compute.cache import SHIPPED_FOLDER, portable_files
from fishtail.compute.sources import MANIFEST, manifest
from fishtail.preparing.portable import compile_portable

_PLUG_INS = ("pandagl", "p3tinydisplay", "p3headlessgl", "p3openal_audio")

# These are for a developer's tools. A program that imports one itself still gets it.
excludedimports = ["av", "dask", "distributed", "foxglove_schemas_protobuf", "matplotlib", "mcap"]
excludedimports += ["mcap_protobuf", "pandas", "PyInstaller"]
# Names load on first use, by strings that PyInstaller cannot follow.
hiddenimports = collect_submodules(
    "fishtail", lambda name: not name.startswith(("fishtail.cli", "fishtail.preparing.pyinstaller"))
)

if importlib.util.find_spec("panda3d"):  # It loads these by name, and has no hook of its own.
    binaries = collect_dynamic_libs("panda3d", search_patterns=[f"lib{name}.*" for name in _PLUG_INS])
    datas = collect_data_files("panda3d", includes=["etc/*.prc"])


def hook(api: Any) -> None:
    compile_portable([], lambda share: logger.info("Fishtail's kernels are %d %% compiled", 100 * share))
    if not (kernels := portable_files()):
        raise SystemExit("Fishtail has nowhere to keep its kernels; set NUMBA_CACHE_DIR to a folder")
    listing = Path(CONF["workpath"], MANIFEST)
    listing.write_bytes(manifest())
    api.add_datas([(str(listing), "fishtail"), *collect_data_files("fishtail")])
    api.add_datas([(str(path), f"fishtail/{SHIPPED_FOLDER}") for path in kernels])
