"""Makes each tool's module. A file is named after all that it depends on, so none is made twice."""

import hashlib
import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

from prepare import INLAB

WASM_OPT = os.environ.get("WASM_OPT", "wasm-opt")
CODE_SECTION = 10


@cache
def digest(file):
    return hashlib.sha256(Path(file).read_bytes()).hexdigest()


def named(folder, suffix, *sources):
    return folder / (hashlib.sha256(repr(sources).encode()).hexdigest()[:16] + suffix)


def call(*line, **options):
    done = subprocess.run(line, stdin=subprocess.DEVNULL, capture_output=True, text=True, **options)
    if done.returncode != 0:
        sys.exit(f"failed: {' '.join(map(str, line))}\n{done.stderr}")
    return done.stdout


def files_of(task):
    return ["--dir", task["dir"] + "::."] if "dir" in task else []


def build(folder, task, tool):
    original = Path(task["file"])
    if tool in ("original", "again"):
        return original
    if tool == "wasm-opt":
        module = named(folder, ".wasm", digest(original), digest(shutil.which(WASM_OPT) or WASM_OPT))
        if not module.exists():
            call(WASM_OPT, "-O3", original, "-o", module)
        return module
    settings = [f"--set={setting}" for setting in tool.partition(":")[2].split(",") if setting]
    profile = named(folder, ".profile", digest(original), task)
    module = named(folder, ".wasm", profile.name, digest(shutil.which(INLAB) or INLAB), settings)
    if not module.exists():
        training = ["--train-args", " ".join(task["train_args"])] if task["train_args"] else []
        training = ["--profile", profile] if profile.exists() else [*training, *files_of(task), "--save-profile", profile]
        call(INLAB, "opt", original, *training, "--set=compiler=native", *settings, "-o", module)
    return module


def code_bytes(module):
    """The size of the code section."""
    data, place = module.read_bytes(), 8
    while True:
        section, length = data[place], next(n for n in range(1, 6) if data[place + n] < 0x80)
        size = sum((byte & 0x7F) << 7 * n for n, byte in enumerate(data[place + 1 : place + 1 + length]))
        if section == CODE_SECTION:
            return size
        place += 1 + length + size
