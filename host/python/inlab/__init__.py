"""A sandbox for research on inlining. docs/python.md is the manual."""

import sys
from importlib.util import find_spec
from pathlib import Path

from . import _native
from ._api import run, sites, sweep
from ._jobs import FEATURES, Site
from ._native import Error
from ._table import Table

__all__ = ["FEATURES", "Error", "Site", "Table", "run", "sites", "sweep"]
__version__ = _native.VERSION

_native.set_up(_native.__file__)

# Importing Gymnasium would take longer than many of the `inlab` command's runs do.
_is_command = any(Path(name).stem == "inlab" for name in sys.argv[:1])
if not _is_command and find_spec("gymnasium"):
    import gymnasium

    gymnasium.register("inlab/Inlining-v0", entry_point="inlab.env:InliningEnv")
