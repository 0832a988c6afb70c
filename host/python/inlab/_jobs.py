"""What crosses to the native library and back: requests, questions and results."""

import json
import os
import warnings
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from dataclasses import dataclass
from typing import Any, TypeAlias

from . import _native

Path: TypeAlias = str | os.PathLike[str]
Settings: TypeAlias = Mapping[str, Any]

FEATURES: Mapping[str, str] = dict(_native.features())
"""The name and the meaning of each feature. The names are those of the columns of `sites`."""


@dataclass(frozen=True)
class Site:
    """A call that a policy is asked about. Each feature is an attribute too, as in `site.calls`."""

    name: str
    caller: str
    callee: str
    is_probe: bool
    features: Mapping[str, float]

    @property
    def inlined(self) -> float:
        """`inlined_before`, by the name that it has in a rule."""
        return self.features["inlined_before"]

    def __getattr__(self, feature: str) -> float:
        if feature not in FEATURES:
            raise AttributeError(f"there is no feature `{feature}`", name=feature, obj=self)
        return self.features[feature]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *FEATURES]


Function: TypeAlias = Callable[[Site], bool | float]


def request(file: Path, workload: Settings, **options: Any) -> str:
    given = {name: value for name, value in options.items() if value is not None}
    return json.dumps({"workload": {**workload, "file": file}, **given}, default=_plain, allow_nan=False)


def _plain(value: Any) -> Any:
    """Makes JSON of a path, of NumPy's numbers and arrays, and of any other collection, such as a range."""
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Iterable) and not isinstance(value, bytes):
        return list(value)
    raise TypeError(f"expected text, a number, a path or a list of those, not {value!r}")


def next_site(job: _native.Job) -> Site | None:
    if (question := job.question()) is None:
        return None
    name, caller, callee, is_probe, values = question
    return Site(name, caller, callee, is_probe, dict(zip(FEATURES, values, strict=True)))


def finish(job: _native.Job, policy: Function | None = None) -> Any:
    """Waits for the result of `job`, and has `policy` answer its questions meanwhile."""
    with closing(job):
        while (site := next_site(job)) and policy is not None:
            job.answer(policy(site))
    for warning in job.warnings:
        warnings.warn(warning, stacklevel=3)
    return json.loads(job.result)
