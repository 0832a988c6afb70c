import os
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]
Command = Callable[..., str]
CONTEST = {"invoke": "checksum", "args": [2000]}
CONTEST_WORDS = ["--invoke", "checksum", "--", "2000"]


@pytest.fixture(autouse=True)
def folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Path:
    """Each test runs in a folder of its own, with small programs and an experiment on them."""
    shutil.copy(ROOT / "docs/labs/contest.wat", tmp_path)
    (tmp_path / "sum.rb").write_text("def double(x) = x + x\nputs (1..3000).sum { |i| double(i) }\n")
    (tmp_path / "three.toml").write_text(
        """version = 1
        config = [{ name = "none", set = { inline.policy = "none" } }, { name = "default" }]
        workload = [
          { name = "1", group = "train", file = "contest.wat", invoke = "checksum", args = [1000] },
          { name = "2", group = "train", file = "contest.wat", invoke = "checksum", args = [2000] },
          { name = "3", group = "test", file = "contest.wat", invoke = "checksum", args = [3000] },
        ]"""
    )
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def command() -> Command:
    """Runs the binary that $INLAB names, or else the `inlab` on the path, and gives its standard output."""

    def run(*words: str) -> str:
        program = os.environ.get("INLAB", "inlab")
        return subprocess.run([program, *words], check=True, stdout=subprocess.PIPE, text=True).stdout

    return run
