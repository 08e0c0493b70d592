"""python -m blasmux [OPTION...] SCRIPT [ARGUMENT...], which is `blasmux run` with this interpreter."""

from __future__ import annotations

import ctypes
import os
import re
import signal
import sys

from . import _tree

USAGE = """\
Usage: python -m blasmux [OPTION...] SCRIPT | -m MODULE | -c CODE [ARGUMENT...]
      Run it under blasmux, then say where its time went. The options are those of `blasmux run`.
   or: python -m blasmux COMMAND [ARGUMENT...]
      The same as `blasmux COMMAND`, such as doctor. `help` lists them."""


def is_value(option: str, word: str) -> bool:
    """Whether the word after an option is its value. An existing file could be the script, so the command is asked."""
    if "=" in option or word.endswith(".py") or re.match("-[^0-9]", word):
        return False
    return not os.path.exists(word) or _tree.config(f"{option}={word}").returncode != _tree.USAGE_ERROR


def words_split(words: list[str]) -> tuple[list[str], list[str]]:
    """Splits the words into the options of `blasmux run`, which are all long, and Python's arguments."""
    count = 0
    while count < len(words) and words[count].startswith("--"):
        if words[count] == "--":
            return words[:count], words[count + 1 :]
        count += 2 if count + 1 < len(words) and is_value(words[count], words[count + 1]) else 1
    return words[:count], words[count:]


def interpreter() -> list[str]:
    """This Python, with its options from before -m blasmux. They come from the C API, as 3.9 lacks sys.orig_argv."""
    count, words = ctypes.c_int(), ctypes.POINTER(ctypes.c_wchar_p)()
    ctypes.pythonapi.Py_GetArgcArgv(ctypes.byref(count), ctypes.byref(words))
    given = "\0".join(words[1 : count.value])
    before = re.match("(.*?)-?m\0?blasmux", given)
    return [sys.executable, *filter(None, before[1].split("\0") if before else [])]


def main(words: list[str]) -> None:
    if not words or words[0] in ("-h", "--help"):
        print(USAGE, file=sys.stdout if words else sys.stderr)
        sys.exit(0 if words else _tree.USAGE_ERROR)
    if words[0] == "--version" or (words[0].isalpha() and not os.path.exists(words[0])):
        command = _tree.command(*words)
    else:
        options, rest = words_split(words)
        command = _tree.command("run", *options, "--", *interpreter(), *rest)
    # Python ignores these two, and programs would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(command[0], command)


if __name__ == "__main__":
    main(sys.argv[1:])
