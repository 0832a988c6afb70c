import itertools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gymnasium
import pytest
from conftest import CONTEST
from gymnasium.utils.env_checker import check_env

import inlab

NAME = "inlab/Inlining-v0"


def play(env: gymnasium.Env, act: Callable[[Any], int], **start: Any) -> tuple[list[float], dict[str, Any]]:
    (observation, info), rewards, is_over = env.reset(**start), [], False
    while not is_over:
        observation, reward, is_over, _, info = env.step(act(observation))
        rewards.append(reward)
    return rewards, info


@pytest.mark.parametrize("options", [{"program": "three.toml", "group": "train"}, {"program": "sum.rb"}])
def test_the_checker_passes(options: dict[str, Any]) -> None:
    check_env(gymnasium.make(NAME, **options).unwrapped)


@pytest.mark.parametrize(("target", "metric"), [("wasm", "fuel"), ("z14", "cycles")])
def test_the_reward_is_the_exact_saving_less_the_price(target: str, metric: str) -> None:
    none, ruled = (
        inlab.run("contest.wat", target=target, set=settings, **CONTEST)
        for settings in [{"inline.policy": "none"}, {"inline.rule": "calls > 100"}]
    )
    saved, added = none[metric] - ruled[metric], ruled["code_bytes"] - none["code_bytes"]
    for terms, expected in [
        ({}, saved),
        ({"byte_price": 3}, saved - 3 * added),
        ({"relative": True}, saved / none[metric]),
    ]:
        env = gymnasium.make(NAME, program="contest.wat", target=target, **terms, **CONTEST)
        rewards, info = play(env, lambda site: int(site["calls"] > 100))
        assert rewards == [0] * (len(rewards) - 1) + [expected]
        assert (info[metric], info["saved"], info["added_bytes"]) == (ruled[metric], saved, added)
    assert saved > 0
    assert sum(play(env, lambda _: 0)[0]) == 0


def test_each_step_decides_one_call() -> None:
    env = gymnasium.make(NAME, program="contest.wat", **CONTEST)
    steps = len(play(env, lambda _: 0)[0])
    assert steps > 1
    for chosen in range(steps):
        actions = (int(step == chosen) for step in itertools.count())
        assert play(env, lambda _, actions=actions: next(actions))[1]["inlined"] == 1


def test_calls_that_never_ran_are_steps_only_if_wanted() -> None:
    Path("cold.wat").write_text(
        """(module (global $g (mut i32) (i32.const 0)) (func $set (global.set $g (i32.const 1)))
        (func (export "_start") (if (global.get $g) (then (call $set)))))"""
    )
    for cold in [False, True]:
        rewards, info = play(gymnasium.make(NAME, program="cold.wat", cold=cold), lambda _: 1)
        assert (len(rewards), info["inlined"]) == (1, cold)


def test_the_seed_picks_the_programs_of_the_group() -> None:
    env = gymnasium.make(NAME, program="three.toml", group="train")
    first, again = ([env.reset(seed=seed)[1]["program"] for seed in range(12)] for _ in range(2))
    assert (first, set(first)) == (again, {"1", "2"})
    assert env.reset(options={"program": "2"})[1]["program"] == "2"
    with pytest.raises(inlab.Error, match="no program `3`"):
        env.reset(options={"program": "3"})
    with pytest.raises(inlab.Error, match="did you mean `train`"):
        gymnasium.make(NAME, program="three.toml", group="trian")


@pytest.mark.parametrize("mode", ["sync", "async"])
def test_vector_environments_give_the_same_rewards(mode: str) -> None:
    # This process compiles before it forks, and the cache cannot spare its copies that.
    options = {"program": "contest.wat", "set": {"wasmtime.cache": False}, "invoke": "checksum"}
    play(gymnasium.make(NAME, args=[500], **options), lambda _: 1)
    envs = gymnasium.make_vec(NAME, 2, vectorization_mode=mode, args=[700], **options)
    envs.reset(seed=0)
    rewards = [envs.step([1, 1])[1] for _ in range(20)]
    envs.close()
    expected = play(gymnasium.make(NAME, args=[700], **options), lambda _: 1)[0]
    assert [list(pair) for pair in rewards] == [[reward] * 2 for reward in ([*expected, 0] * 20)[:20]]


def test_a_failed_run_is_an_exception_and_no_reward() -> None:
    env = gymnasium.make(NAME, program="contest.wat", set={"limit.fuel": 100}, **CONTEST)
    with pytest.raises(inlab.Error, match=r"limit\.fuel"):
        play(env, lambda _: 1)
    with pytest.raises(inlab.Error, match="`cycles` is not measured"):
        gymnasium.make(NAME, program="contest.wat", metric="cycles", **CONTEST).reset()


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"inline.policy": "llvm"}, "policy `llvm`"), ({"inline.max_size": 5}, "ignores inline.max_size")],
)
def test_a_setting_that_the_actions_overrule_is_a_warning(settings: dict[str, Any], message: str) -> None:
    with pytest.warns(UserWarning, match=message):
        gymnasium.make(NAME, program="contest.wat", set=settings, **CONTEST)
