"""Turns keyword arguments into BLASMUX_ variables. The command's own parser checks them."""

from __future__ import annotations

import difflib
import json
from collections.abc import Mapping

from . import _tree

PREFIX = "BLASMUX_"


def text_of(value: object) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, (list, tuple)):
        return ",".join(map(str, value))
    return str(value)


def variables_of(settings: Mapping[str, object]) -> dict[str, str]:
    """Leaves out those that are None. Raises TypeError for an unknown name, and ValueError for a bad value."""
    texts = {
        name.upper().removeprefix(PREFIX).lower(): text_of(value)
        for name, value in settings.items()
        if value is not None
    }
    if not texts:
        return {}
    known = [row["name"].removeprefix(PREFIX).lower() for row in json.loads(_tree.config().stdout)["settings"]]
    for name, text in texts.items():
        if name not in known:
            (nearest,) = difflib.get_close_matches(name, known, n=1, cutoff=0)
            raise TypeError(f"{name} is not a setting; did you mean {nearest}?")
        option = "--" + name.replace("_", "-")
        answer = _tree.config(f"{option}={text}")
        if answer.returncode == _tree.USAGE_ERROR:
            raise ValueError(name + answer.stderr.rpartition(f"blasmux: {option}")[2].rstrip())
    return {PREFIX + name.upper(): text for name, text in texts.items()}
