"""Plays episodes with random actions, in a process for each core, and prints how many end in a second.

python host/python/examples/random_agent.py experiments/corpus/wasm/forth.wasm 2
"""

import os
import sys
import time
from concurrent.futures import ProcessPoolExecutor

import gymnasium

import inlab  # noqa: F401 (it registers the environment)

EPISODES = 50


def play(seed: int) -> tuple[float, float]:
    """Returns the episodes in a second, and their mean reward."""
    env = gymnasium.make("inlab/Inlining-v0", program=sys.argv[1], args=sys.argv[2:], relative=True)
    env.action_space.seed(seed)
    # The first episode also trains, and runs the program with no inlining.
    env.reset(seed=seed)
    start, total = time.perf_counter(), 0.0
    for _ in range(EPISODES):
        env.reset()
        is_over = False
        while not is_over:
            _, reward, is_over, _, _ = env.step(env.action_space.sample())
            total += float(reward)
    return EPISODES / (time.perf_counter() - start), total / EPISODES


if __name__ == "__main__":
    with ProcessPoolExecutor() as pool:
        rates, rewards = zip(*pool.map(play, range(os.cpu_count() or 1)), strict=True)
    print(f"{sum(rates):.0f} episodes a second; random actions save {sum(rewards) / len(rewards):.1%}")
