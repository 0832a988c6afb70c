import json
import pickle
import re
import runpy
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest
from conftest import CONTEST, CONTEST_WORDS, ROOT, Command

import inlab


@pytest.mark.parametrize("target", ["wasm", "zen5"])
def test_a_run_has_the_figures_of_the_command(command: Command, target: str) -> None:
    words = ["--target", target, "--set", "inline.max_size=9", "--stats", "stats.json", *CONTEST_WORDS]
    printed = command("run", "contest.wat", *words)
    result = inlab.run(Path("contest.wat"), target=target, set={"inline.max_size": np.int64(9)}, **CONTEST)
    stats = json.loads(Path("stats.json").read_text())
    assert result == stats | {"exit_code": 0, "stdout": printed, "stderr": ""}


def test_a_sweep_has_the_rows_of_the_command(command: Command) -> None:
    command("sweep", "three.toml", "--vary", "inline.trials=true,false", "--out", "theirs", "--no-cache")
    table = inlab.sweep("three.toml", vary={"inline.trials": [True, False]}, out="ours", cache=False)
    expected = pd.read_csv("theirs/results.csv", dtype={"workload": str})
    pd.testing.assert_frame_equal(table.to_pandas(), expected)
    assert Path("ours/results.csv").read_text() == Path("theirs/results.csv").read_text()
    assert (len(table), table[0]["workload"], table[0]["cycles"]) == (12, "1", None)
    assert pickle.loads(pickle.dumps(table)).columns == list(pd.DataFrame(table))


def test_sites_has_the_rows_of_the_command(command: Command) -> None:
    command("sites", "contest.wat", "--no-cache", "-o", "sites.csv", *CONTEST_WORDS)
    table = inlab.sites("contest.wat", cache=False, **CONTEST).to_pandas()
    pd.testing.assert_frame_equal(table, pd.read_csv("sites.csv"))
    assert (len(table), table["worth"].max() > 0) == (5, True)


def test_a_policy_sees_the_features_under_the_names_of_the_table() -> None:
    asked: list[inlab.Site] = []
    inlab.run("contest.wat", policy=lambda site: asked.append(site) or False, **CONTEST)
    rows = inlab.sites("contest.wat", set={"inline.rule": "false"}, cache=False, **CONTEST)
    for site, row in zip(asked, rows, strict=True):
        assert (site.name, site.inlined) == (row["site"], row["inlined_before"])
        assert site.features == pytest.approx({name: row[name] for name in inlab.FEATURES})
    assert "inlined" not in inlab.FEATURES, "that column is the verdict, which a model must not be shown"


def test_the_example_learns_a_policy_that_saves_fuel() -> None:
    example = runpy.run_path(str(ROOT / "host/python/examples/scikit_tree.py"))
    policy = example["train"](["contest.wat"], **CONTEST)
    longer = CONTEST | {"args": [5000]}
    learned, none = (inlab.run("contest.wat", policy=each, **longer) for each in [policy, "none"])
    assert learned["fuel"] < 0.9 * none["fuel"]


@pytest.mark.parametrize(("program", "inputs"), [("contest.wat", CONTEST), ("sum.rb", {})])
def test_a_function_decides_as_the_same_rule_does(program: str, inputs: dict[str, Any]) -> None:
    def figures(**policy: Any) -> tuple[int, int]:
        result = inlab.run(program, **inputs, **policy)
        return result["fuel"], result["inlined"]

    for rule, function in [
        ("calls > 20 && size < 40", lambda site: site.calls > 20 and site.size < 40),
        ("size < 40", lambda site: np.float64(site.features["size"]) < 40),
        ("calls - size", lambda site: site.calls - site.size),
    ]:
        assert figures(policy=function) == figures(set={"inline.rule": rule})
        assert figures(policy=function)[0] < figures(policy="none")[0]


def test_a_function_runs_on_the_callers_thread_and_its_exception_comes_out() -> None:
    def policy(site: inlab.Site) -> bool:
        raise LookupError(threading.get_ident(), site.caller, site.name)

    with pytest.raises(LookupError) as raised:
        inlab.run("contest.wat", policy=policy, **CONTEST)
    assert raised.value.args[:2] == (threading.get_ident(), "checksum")
    with pytest.raises(TypeError, match="not None"):
        inlab.run("contest.wat", policy=lambda _: None, **CONTEST)
    with pytest.raises(AttributeError, match="no feature `siez`"):
        inlab.run("contest.wat", policy=lambda site: site.siez, **CONTEST)


@pytest.mark.parametrize(
    ("program", "options", "message"),
    [
        ("absent.rb", {}, "absent.rb"),
        ("three.toml", {}, "give it to `sweep`"),
        ("sum.rb", {"set": {"inline.max_siz": 1}}, "did you mean `inline.max_size`?"),
        ("sum.rb", {"policy": "lvm"}, "did you mean `llvm`?"),
        ("sum.rb", {"target": "zen4"}, "zen4"),
        ("sum.rb", {"argss": [1]}, "did you mean `args`?"),
    ],
)
def test_an_error_has_inlabs_message(program: str, options: dict[str, Any], message: str) -> None:
    with pytest.raises(inlab.Error, match=re.escape(message)):
        inlab.run(program, **options)


def test_a_program_that_fails_is_a_status_and_a_warning() -> None:
    Path("bad.rb").write_text("raise 'no luck'")
    with pytest.warns(UserWarning, match="no luck"):
        assert inlab.run("bad.rb")["status"] == "error"
    with pytest.warns(UserWarning, match="no luck"):
        assert [(row["status"], row["fuel"]) for row in inlab.sweep("bad.rb", cache=False)] == [
            ("error", None)
        ]


def test_runs_on_several_threads_overlap() -> None:
    both = threading.Barrier(2, timeout=60)

    def policy(_: inlab.Site) -> bool:
        return both.wait() >= 0

    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(lambda _: inlab.run("contest.wat", policy=policy, **CONTEST), range(2))
    assert first == second


@pytest.mark.parametrize("call", ["run", "sweep"])
def test_other_threads_go_on_and_ctrl_c_works_during_a_program_that_never_ends(call: str) -> None:
    Path("spin.wat").write_text('(module (func (export "_start") (loop (br 0))))')
    script = f"""
import inlab, signal, threading
signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Timer(0.3, lambda: print("running", flush=True)).start()
inlab.{call}("spin.wat")"""
    with subprocess.Popen(
        [sys.executable, "-c", script], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as child:
        try:
            assert child.stdout.readline() == b"running\n"
            child.send_signal(signal.SIGINT)
            assert b"KeyboardInterrupt" in child.communicate(timeout=30)[1]
        finally:
            child.kill()


def test_the_package_gives_the_command(command: Command) -> None:
    def ours(*words: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run([sys.executable, "-m", "inlab", *words], capture_output=True, text=True)

    Path("exit.rb").write_text("print 'bye'\nexit 7")
    ended = ours("run", "exit.rb")
    assert (ended.returncode, ended.stdout, ours("run", "absent.rb").returncode) == (7, "bye", 2)
    assert ours("--version").stdout == command("--version") == f"inlab {inlab.__version__}\n"
