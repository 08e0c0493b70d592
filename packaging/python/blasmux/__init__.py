"""Sends the large BLAS and LAPACK calls of numpy, scipy and others to the GPU.

python -m blasmux script.py      # a whole script
blasmux.install()                # from here on
%load_ext blasmux                # the same in IPython and Jupyter, with the magic %%blasmux
"""

from ._blocks import mode, profile
from ._install import install
from ._ipython import load_ipython_extension

__all__ = ["install", "load_ipython_extension", "mode", "profile"]
