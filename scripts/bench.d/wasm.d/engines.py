"""Times modules. They take turns, so that a busy spell of the machine hits all of them. Compiling is not timed."""

import csv
import json
import sys
from pathlib import Path
from time import thread_time

import wasmtime

from prepare import INLAB
from stopwatch import ENGINE, run_wasm
from tools import call, digest, files_of, named


def turns(modules, rounds):
    """Every other round goes backwards, so that none gains from its place."""
    return [tool for number in range(rounds) for tool in list(modules)[:: (-1) ** number]]


def in_wasmtime(folder, task, modules, rounds):
    """Gives each tool's CPU seconds in each round. An untimed round checks the output."""
    compiled, printed, marks = {}, {}, []
    marking = dict.fromkeys(["start", "end"], lambda _: marks.append(thread_time()))
    for tool, module in modules.items():
        code = named(folder, ".code", digest(module))
        if not code.exists():
            code.write_bytes(wasmtime.Module(ENGINE, module.read_bytes()).serialize())
        compiled[tool], streams = wasmtime.Module.deserialize_file(ENGINE, str(code)), [folder / "out", folder / "err"]
        run_wasm(compiled[tool], task, streams=streams)
        printed[tool] = [stream.read_bytes() for stream in streams]
        if printed[tool] != printed["original"]:
            sys.exit(f"{task['file']}: the module of {tool} prints something else")
    times = {tool: [] for tool in modules}
    for tool in turns(modules, rounds):
        marks.clear()
        whole = run_wasm(compiled[tool], task, imports=marking)[0]
        times[tool].append(sum(marks[1::2]) - sum(marks[::2]) if marks else whole)
    return times


def in_node(_, task, modules, rounds):
    """The same in V8's optimising compiler, which compiles each function in an untimed round."""
    order = {"task": task, "modules": modules, "turns": turns(modules, rounds)}
    flags = ["--no-liftoff", "--wasm-lazy-compilation", "--no-turbo-fast-api-calls", "--no-warnings"]
    return json.loads(call("node", *flags, Path(__file__).with_name("node.mjs"), json.dumps(order, default=str)))


def with_inliner(folder, task, rounds):
    """The ratio for wasmtime's inliner. Python's package has no switch for that, so inlab's engine is timed."""
    out = named(folder, ".times", digest(task["file"]), task)
    if not (out / "timings.csv").exists():
        settings = ["--set=opt.enabled=false", "--set=compiler=native", "--vary=wasmtime.inline=false,true"]
        options = [*files_of(task), *settings, f"--repeat={rounds}", "--out", out]
        call(INLAB, "time", task["file"], *options, "--", *task["args"])
    *_, inlined = csv.DictReader((out / "timings.csv").read_text().splitlines())
    return float(inlined.get("steady_ratio") or inlined["run_ratio"])
