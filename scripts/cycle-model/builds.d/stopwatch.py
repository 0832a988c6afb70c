"""Times builds by the CPU time of whole runs. Compiling and instantiating are not part of them."""

import itertools
import json
import os
import random
import subprocess
from time import monotonic, thread_time

import wasmtime

# Every program has this build timed twice, under the second name too. What the two differ by is noise.
TWICE = ("none", "again")

config = wasmtime.Config()
config.wasm_exceptions = config.wasm_function_references = config.wasm_gc = True
# inlab's engine follows branch hints too. The package has no property for that.
wasmtime._ffi.wasmtime_config_wasm_branch_hinting_set(config.ptr(), True)
ENGINE = wasmtime.Engine(config)


def fixed_imports():
    """Random bytes and a clock that are the same in every run, since a program may draw the size of its work."""
    source, nanoseconds = random.Random(0), itertools.count(10**9, 1000)

    def give(caller, data, address):
        caller["memory"].write(caller, data, address)
        return 0

    return {
        "random_get": lambda caller, address, length: give(caller, source.randbytes(length), address),
        "clock_time_get": lambda caller, _, __, address: give(caller, next(nanoseconds).to_bytes(8, "little"), address),
    }


def run_wasm(module, task, imports={}, streams=()):
    """Gives the seconds, the store and the exports. Imports other than WASI's and those given do nothing.

    `streams` are the files for standard output and error.
    """
    wasi, store, linker = wasmtime.WasiConfig(), wasmtime.Store(ENGINE), wasmtime.Linker(ENGINE)
    wasi.argv = [os.path.basename(task["file"]), *task["args"]]
    if "dir" in task:
        wasi.preopen_dir(task["dir"], ".", fs_mutable=False)
    if streams:
        wasi.stdout_file, wasi.stderr_file = map(str, streams)
    store.set_wasi(wasi)
    linker.define_wasi()
    linker.allow_shadowing, fixed = True, fixed_imports() | imports
    for wanted in module.imports:
        if wanted.name in fixed:
            linker.define_func(wanted.module, wanted.name, wanted.type, fixed[wanted.name], access_caller=True)
        elif not wanted.module.startswith("wasi"):
            linker.define_func(wanted.module, wanted.name, wanted.type, lambda *_: None)
    exports = linker.instantiate(store, module).exports(store)
    entry, start = exports["_start"], thread_time()
    try:
        entry(store)
    except wasmtime.ExitTrap as end:
        if end.code != 0:
            raise
    return thread_time() - start, store, exports


def run_elf(file, task):
    """Gives the seconds and the output."""
    line = [os.path.basename(task["file"]), *task["args"]]
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(line, executable=file, cwd=task.get("dir"), **streams) as process:
        printed = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    return usage.ru_utime + usage.ru_stime, printed if status == 0 else None


def time(work, seconds=60):
    """A round runs every build of one program, in a random order. The program that has had the least time is next."""
    spent = {task.parent: 0.0 for task in sorted(work.glob("*/task.json"))}
    end = monotonic() + seconds
    while monotonic() < end or not all(spent.values()):
        folder, start = min(spent, key=spent.get), monotonic()
        task = json.loads((folder / "task.json").read_text())
        turns = [(file.stem, file) for file in folder.iterdir() if file.suffix in (".code", ".elf")]
        turns += [(TWICE[1], file) for build, file in turns if build == TWICE[0]]
        random.shuffle(turns)
        with open(folder / "times", "a") as times:
            for build, file in turns:
                if file.suffix == ".elf":
                    print("elf", build, run_elf(file, task)[0], file=times)
                else:
                    module = wasmtime.Module.deserialize_file(ENGINE, str(file))
                    print("wasm", build, run_wasm(module, task)[0], file=times)
        spent[folder] += monotonic() - start
