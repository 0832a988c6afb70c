"""`inlab/Inlining-v0`: an episode compiles and runs one program, and a step decides one call."""

import json
import warnings
from typing import Any, SupportsInt, TypeAlias

import gymnasium
import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from . import _native
from ._jobs import FEATURES, Path, Settings, next_site, request

Observation: TypeAlias = dict[str, NDArray[np.float64]]
Info: TypeAlias = dict[str, Any]

_LARGEST_FEATURE = float(np.finfo(np.float32).max)


class InliningEnv(gymnasium.Env[Observation, SupportsInt]):
    """Action 0 keeps the call and 1 inlines it. The last step's reward is the saving against no inlining."""

    def __init__(
        self,
        program: Path,
        *,
        group: str | None = None,
        target: Path | None = None,
        set: Settings | None = None,
        metric: str | None = None,
        byte_price: float = 0.0,
        relative: bool = False,
        cold: bool = False,
        render_mode: None = None,
        **workload: Any,
    ) -> None:
        self._job: _native.Job | None = None
        if not np.isfinite(byte_price):
            raise _native.Error(f"the price of a byte is a finite number, not {byte_price}")
        self._tasks = _native.Tasks(
            request(program, workload, targets=target, set=set, objective=metric), group
        )
        for warning in sorted(self._tasks.warnings):
            warnings.warn(warning, stacklevel=2)
        self._terms = (cold, byte_price, relative)
        self.programs = self._tasks.names
        self.action_space = spaces.Discrete(2)
        features: spaces.Space[Any] = spaces.Dict(
            [(name, spaces.Box(0.0, _LARGEST_FEATURE, shape=(), dtype=np.float64)) for name in FEATURES]
        )
        self.observation_space = features

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Observation, Info]:
        """Starts on the program that `options["program"]` names, or else on a random one."""
        super().reset(seed=seed)
        self.close()
        self._program = (options or {}).get("program") or self.programs[
            self.np_random.integers(len(self.programs))
        ]
        if self._program not in self.programs:
            raise _native.Error(f"there is no program `{self._program}` among {', '.join(self.programs)}")
        return self._observe(self._tasks.episode(self.programs.index(self._program), *self._terms))

    def step(self, action: SupportsInt) -> tuple[Observation, float, bool, bool, Info]:
        if (job := self._job) is None:
            raise gymnasium.error.ResetNeeded("the episode is over; call reset()")
        if action not in (0, 1):
            raise gymnasium.error.InvalidAction(f"an action is 0 or 1, not {action!r}")
        job.answer(bool(action))
        observation, info = self._observe(job)
        if "site" in info:
            return observation, 0.0, False, False, info
        self.close()
        reward, score = json.loads(job.result)
        measured = {name: value for name, value in score.items() if value is not None}
        return observation, reward, True, False, info | measured

    def close(self) -> None:
        if self._job:
            self._job.close()
        self._job = None

    def _observe(self, job: _native.Job) -> tuple[Observation, Info]:
        """Waits for the next site. After the last, every feature is 0."""
        # An error or Ctrl-C ends the episode.
        self._job = None
        site = next_site(job)
        self._job = job
        features = site.features if site else dict.fromkeys(FEATURES, 0.0)
        info = {"program": self._program} | ({"site": site.name} if site else {})
        return {name: np.array(value) for name, value in features.items()}, info
