"""A sandbox for research on inlining. docs/python.md is the manual."""

from importlib.util import find_spec

from . import _native
from ._api import run, sweep
from ._jobs import FEATURES, Site
from ._native import Error
from ._table import Table

__all__ = ["FEATURES", "Error", "Site", "Table", "run", "sweep"]
__version__ = _native.VERSION

_native.set_up(_native.__file__)

if find_spec("gymnasium"):
    import gymnasium

    gymnasium.register("inlab/Inlining-v0", entry_point="inlab.env:InliningEnv")
