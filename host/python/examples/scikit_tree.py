"""Fits a tree to what inlining each call is worth, and runs it as the policy of another program.

Run it from the root of a checkout: python host/python/examples/scikit_tree.py
"""

from collections.abc import Callable
from typing import Any

import pandas as pd
from sklearn.tree import DecisionTreeClassifier, export_text

import inlab

FEATURES = ["rank", "frequency", "size", "hot_size", "constant_arguments", "has_loop", "used_once"]
BYTE_PRICE = 2e-6  # A kilobyte of code must save 0.2% of the fuel.


def train(programs: list[str], **inputs: Any) -> Callable[[inlab.Site], bool]:
    sites = pd.concat(inlab.sites(program, **inputs).to_pandas() for program in programs).dropna(
        subset="worth"
    )
    gain = sites["worth"] / sites["base_cost"] - BYTE_PRICE * sites["added_bytes"]
    # A site counts by what a wrong verdict on it would lose.
    tree = DecisionTreeClassifier(max_depth=3, random_state=0)
    tree.fit(sites[FEATURES].to_numpy(), gain > 0, sample_weight=gain.abs())
    print(export_text(tree, feature_names=FEATURES))
    return lambda site: site.calls > 0 and bool(tree.predict([[site.features[name] for name in FEATURES]])[0])


if __name__ == "__main__":
    corpus = "experiments/corpus/wasm/{}.wasm".format
    learned = train([corpus(name) for name in ["circuit", "forth", "othello"]], args=[2])
    policies: dict[str, Any] = {"none": "none", "default": "default", "learned": learned}
    for name, policy in policies.items():
        result = inlab.run(corpus("lisp"), args=[10], train_args=[2], policy=policy)
        print(f"{name:8} {result['fuel']:>13,} fuel {result['code_bytes']:>8,} bytes")
