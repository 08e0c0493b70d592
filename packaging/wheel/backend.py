"""The PEP 517 backend: pip and uv call it, and it calls make."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path


class UnsupportedOperation(Exception):
    """PEP 517's way to decline a source distribution."""


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: str | None = None) -> str:
    with tempfile.TemporaryDirectory() as output:
        command = ["make", f"-j{len(os.sched_getaffinity(0))}", "wheel-pack"]
        status = subprocess.run(command, env={**os.environ, "WHEEL_OUTPUT": output}).returncode
        if status != 0:
            sys.exit(status)  # make has named the cause, and a traceback would bury it
        (wheel,) = Path(output).iterdir()
        shutil.copy(wheel, wheel_directory)
    return wheel.name


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    raise UnsupportedOperation("`make dist` makes the source archive, which pip can install")
