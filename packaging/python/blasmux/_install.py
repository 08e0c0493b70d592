"""Turns blasmux on in this process, and in those that it starts."""

from __future__ import annotations

import ctypes
import os
import subprocess
import sys
import threading

from . import _settings, _tree, _workers

lock = threading.Lock()
is_installed = False
given: dict[str, str] = {}  # the settings of earlier calls, as they were written


def attach() -> dict[str, str]:
    """Starts the servers and makes a directory for the reports. Returns the variables to set.

    Both last until the pipe is closed, which is when this process and the children of its forks have ended.
    """
    read_end, write_end = os.pipe()
    with open(read_end, "rb") as pipe:
        answer = subprocess.run(_tree.command("python-attach"), stdin=pipe, stdout=subprocess.PIPE, check=False)
    if answer.returncode or not answer.stdout:
        os.close(write_end)
        raise RuntimeError("blasmux cannot be turned on; the cause is on standard error")
    notice, *entries, _ = os.fsdecode(answer.stdout).split("\0")
    print(notice, end="", file=sys.stderr)
    return dict(entry.split("=", 1) for entry in entries)


def turn_on(variables: dict[str, str]) -> None:
    """Turns blasmux on in this process alone. A worker calls it with its parent's variables."""
    global is_installed
    os.environ.update(variables)
    library = _tree.library()
    if not _tree.is_preloaded() and library.blasmux_install() != 0:
        raise RuntimeError(f"blasmux cannot be turned on from {_tree.prefix()}: {os.strerror(ctypes.get_errno())}")
    is_installed = True


def normalised(text: str) -> str:
    """A setting's value, for comparing. A worker inherits the absolute form of a path that is given as relative."""
    return os.path.abspath(os.path.expanduser(text.strip())).lower()


def require_in_force(variables: dict[str, str], before: dict[str, str]) -> None:
    """Raises if a setting came too late for this process, and restores its variable so that no worker gets it."""
    late = [name for name in variables if normalised(_tree.setting(name)) != normalised(os.environ[name])]
    for name in late:
        del os.environ[name]
        os.environ.update({name: before[name]} if name in before else {})
    if late:
        raise RuntimeError(
            f"it is too late to change {late[0]} from {_tree.setting(late[0])!r}: a process reads its settings once. "
            "Give them to the first install(), or use blasmux.mode() for a block"
        )


def install(**settings: object) -> None:
    """Turns blasmux on for every library that is loaded or will be, and for workers that start from now on.

    A keyword is a setting without its BLASMUX_, as in install(min_size=512, tf32=True). Settings
    are fixed by the first install() that has any, or by the first BLAS call after one that has none.
    A further call that changes no setting does nothing.
    """
    variables = dict(_settings.variables_of(settings).items() - given.items())
    if is_installed and not variables:
        return
    with lock:
        before = dict(os.environ)
        os.environ.update(variables)
        if not is_installed:
            # Under `blasmux run`, and in a worker, the servers and the report directory exist already.
            is_arranged = _tree.is_preloaded() and "BLASMUX_REPORT" in before
            turn_on({} if is_arranged else attach())
        _workers.turn_on_in_later_workers(turn_on)
        require_in_force(variables, before)
        given.update(variables)
