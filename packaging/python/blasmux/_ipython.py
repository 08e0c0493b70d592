"""%load_ext blasmux, and the cell magic %%blasmux."""

from __future__ import annotations

import ast
from typing import Any

from ._blocks import MODES, profile
from ._install import install


def cell_run(shell: Any, cell: str) -> Any:
    """Returns the value to show. Unlike the shell's own run_cell, it lets an exception stop the notebook."""
    source = shell.transform_cell(cell)
    name = shell.compile.cache(source)
    tree = ast.parse(source, name)
    last = tree.body[-1] if tree.body and not source.rstrip().endswith(";") else None
    shown = ast.Expression(last.value) if isinstance(last, ast.Expr) else None
    if shown:
        tree.body.pop()
    exec(shell.compile(tree, name, "exec"), shell.user_global_ns, shell.user_ns)
    return eval(shell.compile(shown, name, "eval"), shell.user_global_ns, shell.user_ns) if shown else None


def load_ipython_extension(shell: Any) -> None:
    from IPython.core.magic_arguments import MagicArgumentParser

    parser = MagicArgumentParser(prog="%%blasmux", description="Run the cell, and print where its time went.")
    parser.add_argument("--mode", type=str.lower, choices=MODES, metavar="MODE", help="auto, cpu, gpu or repeatable")
    parser.add_argument("--full", action="store_true", help="show every row, and explain every reason for the CPU")
    parser.add_argument("--json", action="store_true", help="print JSON")

    def magic(line: str, cell: str) -> Any:
        with profile(**vars(parser.parse_argstring(line))):
            return cell_run(shell, cell)

    magic.__doc__ = parser.format_help()
    install()
    shell.register_magic_function(magic, "cell", "blasmux")
