"""Reaches the workers of pools whose processes are older than the install.

Others need nothing: one that is forked has blasmux already, and one that is spawned gets it from LD_PRELOAD.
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


def reach_later_ones(turn_on: Callable[[dict[str, str]], None]) -> None:
    # joblib keeps its workers between calls, and replaces them when the arguments that it has noted differ.
    if "joblib.executor" in sys.modules:
        vars(sys.modules["joblib.executor"])["_executor_args"] = {}
    # A running fork server has the old environment. But each Process is sent to it with a copy of _config.
    if "multiprocessing.forkserver" in sys.modules:
        sys.modules["multiprocessing"].current_process()._config["blasmux"] = CallWhenUnpickled(turn_on)
