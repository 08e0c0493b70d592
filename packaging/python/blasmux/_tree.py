"""Finds the command and the library, which the wheel puts in the environment's bin and lib."""

from __future__ import annotations

import ctypes
import functools
import os
import subprocess
from pathlib import Path

COMMAND = "bin/blasmux"
LIBRARY = "lib/libblasmux_preload.so.0"
USAGE_ERROR = 2


@functools.cache
def prefix() -> Path:
    """The nearest folder above this package that has both COMMAND and LIBRARY."""
    here = Path(os.path.abspath(__file__)).parent
    for folder in here.parents:
        if (folder / COMMAND).exists() and (folder / LIBRARY).exists():
            return folder
    raise RuntimeError(f"no folder above {here} has {COMMAND} and {LIBRARY}: install blasmux again")


def command(*arguments: str) -> list[str]:
    return [str(prefix() / COMMAND), *arguments]


def config(*options: str) -> subprocess.CompletedProcess[str]:
    """Asks the command about settings. Its status is USAGE_ERROR if it does not understand an option."""
    return subprocess.run(
        command("config", "--json", *options), capture_output=True, text=True, errors="replace", check=False
    )


def is_preloaded() -> bool:
    return hasattr(ctypes.CDLL(None), "blasmux_version")


@functools.cache
def library() -> ctypes.CDLL:
    """The library. A preloaded copy is preferred to the package's, since that copy counts the process's calls."""
    loaded = ctypes.CDLL(None if is_preloaded() else str(prefix() / LIBRARY), use_errno=True)
    if not hasattr(loaded, "blasmux_setting"):
        raise RuntimeError("an older release of blasmux is preloaded: take it out of LD_PRELOAD")
    loaded.blasmux_setting.restype = ctypes.c_char_p
    return loaded


def setting(variable: str) -> str:
    """The value in force. From now on, the process's settings are fixed."""
    return os.fsdecode(library().blasmux_setting(variable.encode()))
