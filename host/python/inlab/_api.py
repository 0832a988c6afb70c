"""The commands, as functions. Their further keywords are the keys of an experiment's [[workload]]."""

from collections.abc import Sequence
from typing import Any

from . import _native
from ._jobs import Function, Path, Settings, finish, request
from ._table import Table


def run(
    program: Path,
    *,
    target: Path | None = None,
    set: Settings | None = None,
    policy: Function | Path | None = None,
    **workload: Any,
) -> dict[str, Any]:
    """Runs a program, and returns what `inlab run --stats` writes, with `exit_code`, `stdout` and `stderr`.

    `policy` is a value of `inline.policy`, or a function of a `Site` that returns a verdict or a priority.
    """
    settings, function = _with_policy(set, policy)
    job = _native.run(request(program, workload, targets=target, set=settings), function is not None)
    return dict(finish(job, function))


def sweep(
    experiment: Path,
    *,
    target: Path | Sequence[Path] | None = None,
    set: Settings | None = None,
    vary: Settings | None = None,
    out: Path | None = None,
    jobs: int | None = None,
    cache: bool = True,
    **workload: Any,
) -> Table:
    """Runs every point of an experiment, or of a program under `vary`, and returns the rows of results.csv.

    With `out`, it writes the results, plots and report to that folder too.
    """
    asked = request(experiment, workload, targets=target, set=set, vary=vary, jobs=jobs, cache=cache)
    return Table(**finish(_native.sweep(asked, out)))


def sites(
    program: Path,
    *,
    target: Path | Sequence[Path] | None = None,
    set: Settings | None = None,
    metric: str | None = None,
    evaluations: int | None = None,
    cold: bool = False,
    jobs: int | None = None,
    cache: bool = True,
    **workload: Any,
) -> Table:
    """Returns the rows of `inlab sites` for a program or experiment: each call's features and worth."""
    asked = request(program, workload, targets=target, set=set, objective=metric, jobs=jobs, cache=cache)
    return Table(**finish(_native.sites(asked, cold, evaluations)))


def _with_policy(
    settings: Settings | None, policy: Function | Path | None
) -> tuple[Settings | None, Function | None]:
    if policy is None:
        return settings, None
    # A function gets the general defaults, whatever policy the settings name.
    name, function = ("default", policy) if callable(policy) else (policy, None)
    return {**(settings or {}), "inline.policy": name}, function
