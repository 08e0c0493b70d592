"""What applies to one block of code: its mode, and its summary."""

from __future__ import annotations

import contextlib
import subprocess
from collections.abc import Iterator
from typing import TextIO

from . import _tree
from ._install import install

# As in blasmux.h, with the other names that BLASMUX_MODE takes.
MODES = {"auto": 0, "cpu": 1, "gpu": 2, "repeatable": 3, "on": 0, "off": 1}


@contextlib.contextmanager
def mode(name: str) -> Iterator[None]:
    """Runs the calls that this thread makes in the block in a mode: auto, cpu, gpu or repeatable."""
    number = MODES.get(str(name).strip().lower())
    if number is None:
        raise ValueError(f"{name!r} is not a mode: it takes auto, cpu, gpu or repeatable")
    install()
    before = _tree.library().blasmux_set_mode(number)
    try:
        yield
    finally:
        _tree.library().blasmux_set_mode(before)


in_mode = mode


@contextlib.contextmanager
def profile(
    *, mode: str | None = None, full: bool = False, json: bool = False, file: TextIO | None = None
) -> Iterator[None]:
    """Prints where the block's time went, also if it raises. The calls of other threads and of workers count too.

    `mode` is as for mode(). `full` and `json` are as the options of `blasmux run`.
    `file` is standard output by default.
    """
    install()
    directory = _tree.setting("BLASMUX_REPORT")
    if not directory.startswith("/"):
        raise RuntimeError(
            f"a profile needs BLASMUX_REPORT to be unset, or a directory's absolute path, and it is {directory!r}"
        )
    command = _tree.command("python-profile", *["--full"] * full, *["--json"] * json, directory)
    library = _tree.library()
    library.blasmux_report_flush()
    with contextlib.nullcontext() if mode is None else in_mode(mode):
        # The command returns once it has read the counts, and leaves a process that waits for a byte.
        reader = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        reader.wait()
        try:
            yield
        finally:
            library.blasmux_report_flush()
            print(reader.communicate("\n")[0], end="", file=file)
