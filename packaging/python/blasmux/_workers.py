"""Turns blasmux on in workers that come from processes older than install(): joblib's, and a fork server's.

Other workers need nothing: one that is forked has blasmux already, and one that is spawned gets it from LD_PRELOAD.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from typing import Any


class CallWhenUnpickled:
    """Calls the function in the process that receives it, with the sender's BLASMUX_ variables."""

    def __init__(self, function: Callable[[dict[str, str]], None]) -> None:
        self.function = function

    def __reduce__(self) -> tuple[Any, ...]:
        return self.function, ({name: text for name, text in os.environ.items() if name.startswith("BLASMUX_")},)


def turn_on_in_later_workers(turn_on: Callable[[dict[str, str]], None]) -> None:
    # joblib reuses its workers unless its arguments differ from _executor_args. Clearing that makes it start new ones.
    if "joblib.executor" in sys.modules:
        vars(sys.modules["joblib.executor"])["_executor_args"] = {}
    # A running fork server has the old environment. But each Process is sent to it with a copy of _config.
    if "multiprocessing.forkserver" in sys.modules:
        sys.modules["multiprocessing"].current_process()._config["blasmux"] = CallWhenUnpickled(turn_on)
