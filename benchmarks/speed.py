"""Times whole processes in turn, ours and the peers' on the same files.

    python benchmarks/speed.py --scripts DIR --notebooks DIR --other DIR [--peers BIN_FOLDER]

`--scripts` and `--notebooks` hold real ML code, and `--other` real code with little ML in it.
The files are copied, and repeated where a case needs more than there are. POSIX only.
"""

import argparse
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

from peers import PEERS

OURS = str(Path(sys.executable).parent / "splitaudit")
COLD = [OURS, "check", "--no-cache"]
PATIENCE_SECONDS = 90  # a tool that takes longer is stopped, and shown at this time
FIXABLE = "from sklearn.model_selection import KFold\nfolds = KFold(5)\n"
SETTLING_SECONDS = 2.1  # the cache trusts a file's stamp only once it is this old


class Case(NamedTuple):
    title: str
    folder: Path
    commands: dict[str, list[str]]
    before_each: Callable[[], object] = lambda: None


def timed(command: list[str], folder: Path) -> tuple[float, float]:
    """Seconds, and the largest process's peak in MB."""
    began = time.perf_counter()
    process = subprocess.Popen(
        command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    deadline = threading.Timer(PATIENCE_SECONDS, process.kill)
    deadline.start()
    _, status, usage = os.wait4(process.pid, 0)
    deadline.cancel()
    process.returncode = os.waitstatus_to_exitcode(status)
    if command[0] == OURS and process.returncode not in (0, 1):
        sys.exit(f"{command} ended with status {process.returncode}")
    return time.perf_counter() - began, usage.ru_maxrss / (
        2**20 if sys.platform == "darwin" else 2**10
    )


class Bench:
    def __init__(self, options: argparse.Namespace, scratch: Path) -> None:
        self.options, self.scratch = options, scratch

    def project(self, name: str, files: dict[str, bytes]) -> Path:
        folder = Path(tempfile.mkdtemp(prefix=name, dir=self.scratch))
        for relative, content in {"pyproject.toml": b"", **files}.items():
            (folder / relative).parent.mkdir(parents=True, exist_ok=True)
            (folder / relative).write_bytes(content)
        return folder

    def sample(self, source: Path, suffix: str, count: int) -> dict[str, bytes]:
        """Files drawn at random, each under its own path so that imports still resolve."""
        paths = sorted(path for path in source.rglob(f"*{suffix}") if path.is_file())
        random.Random(0).shuffle(paths)
        drawn = enumerate(islice(cycle(paths), count))
        return {
            f"copy{at // len(paths)}/{path.relative_to(source)}": path.read_bytes()
            for at, path in drawn
        }

    def peers(self, folder: Path, *names: str) -> dict[str, list[str]]:
        commands = {tool.name: tool.command(folder, self.options.peers) for tool in PEERS}
        found = shutil.which("pyflakes", path=self.options.peers)
        commands["pyflakes"] = found and [os.path.abspath(found), "."]
        return {
            name: command
            for name in names or [tool.name for tool in PEERS]
            if (command := commands[name])
        }

    def cold(self, title: str, files: dict[str, bytes], *peers: str) -> Case:
        folder = self.project("cold", files)
        return Case(title, folder, {"splitaudit": COLD, **self.peers(folder, *peers)})

    def cases(self) -> Iterator[tuple[str, Callable[[], Case]]]:
        scripts, notebooks, other = self.options.scripts, self.options.notebooks, self.options.other
        for kind, source, suffix, counts in (
            ("script", scripts, ".py", (1, 50, 500, 5000)),
            ("notebook", notebooks, ".ipynb", (1, 50, 500)),
        ):
            for count in counts:
                title, peers = (
                    f"cold, {count} {kind}{'s' * (count > 1)}",
                    () if count < 5000 else ("timeleak",),
                )
                yield (
                    title,
                    lambda a=(title, source, suffix, count, peers): self.cold(
                        a[0], self.sample(*a[1:4]), *a[4]
                    ),
                )
        yield (
            "little ML",
            lambda: self.cold(
                "cold, 5000 files with little ML",
                {**self.sample(other, ".py", 4950), **self.sample(scripts, ".py", 50)},
                "pyflakes",
            ),
        )
        yield (
            "long file",
            lambda: self.cold(
                "cold, one file of 20,000 lines",
                {"long.py": _long_file(self.sample(scripts, ".py", 500))},
            ),
        )
        yield (
            "call graph",
            lambda: self.cold("cold, a call graph 35 deep and 3 wide", {"deep.py": _call_graph()}),
        )
        yield (
            "unchanged scripts",
            lambda: self.unchanged("500 scripts", self.sample(scripts, ".py", 500)),
        )
        yield (
            "unchanged few",
            lambda: self.unchanged("50 scripts", self.sample(scripts, ".py", 50)),
        )
        yield "hook", self.hook
        yield "pytest", self.pytest
        yield "commands", self.commands

    def unchanged(self, title: str, files: dict[str, bytes]) -> Case:
        folder = self.project("warm", files)
        time.sleep(SETTLING_SECONDS)
        timed([OURS, "check"], folder)
        return Case(
            f"nothing changed, {title}",
            folder,
            {"splitaudit": [OURS, "check"], **self.peers(folder, "timeleak")},
        )

    def hook(self) -> Case:
        files = self.sample(self.options.scripts, ".py", 500)
        case = self.unchanged("", files)
        trains = sorted(
            (name for name in files if b".fit(" in files[name]), key=lambda name: len(files[name])
        )
        changed = trains[len(trains) // 2]

        def edit() -> None:
            (case.folder / changed).write_bytes(
                files[changed] + b"\nedited = %d\n" % time.time_ns()
            )

        commands = {
            "splitaudit": [OURS, "check", changed],
            "import libcst": [sys.executable, "-c", "import libcst"],
        }
        return Case("the hook's command, 1 changed script of 500", case.folder, commands, edit)

    def pytest(self) -> Case:
        files = {
            **self.sample(self.options.scripts, ".py", 50),
            "tests/test_it.py": b"def test_it():\n    assert 1\n",
        }
        pytest = [sys.executable, "-m", "pytest", "-q", "tests"]
        commands = {
            "plugin blocked": [*pytest, "-p", "no:splitaudit"],
            "installed but off": pytest,
            "--splitaudit": [*pytest, "--splitaudit"],
        }
        return Case("pytest, 1 test and 50 scripts", self.project("pytest", files), commands)

    def commands(self) -> Case:
        rng = random.Random(0)
        tables = {
            name: "a,b,y\n"
            + "".join(f"{rng.random()},{rng.random()},{rng.randrange(2)}\n" for _ in range(rows))
            for name, rows in (("train.csv", 80_000), ("test.csv", 20_000), ("small.csv", 2_000))
        }
        folder = self.project("commands", {name: text.encode() for name, text in tables.items()})
        lines = [
            "check --fix fixable.py",
            "explain SA201",
            "data train.csv test.csv --target y",
            "recommend --rows 5000",
            "recommend --data small.csv --target y",
            "simulate holdout --rows 200 --validation 50",
            "simulate article",
        ]
        return Case(
            "other commands",
            folder,
            {line: [OURS, *line.split()] for line in lines},
            lambda: (folder / "fixable.py").write_text(FIXABLE),
        )


def _long_file(files: dict[str, bytes]) -> bytes:
    joined = b""
    for content in files.values():
        if joined.count(b"\n") < 20_000 and b"__future__" not in content and _compiles(content):
            joined += content.removeprefix(b"\xef\xbb\xbf") + b"\n"
    return joined


def _compiles(content: bytes) -> bool:
    try:
        return bool(compile(content, "sample", "exec"))
    except (SyntaxError, ValueError):
        return False


def _call_graph() -> bytes:
    steps = [
        f"def step{n}(X):\n    return step{n - 1}(step{n - 1}(step{n - 1}(X)))\n"
        for n in range(1, 36)
    ]
    start = "from sklearn.model_selection import train_test_split\n"
    start += "def step0(X):\n    return X - X.mean()\n"
    return "".join([start, *steps, "train_test_split(step35(X))\n"]).encode()


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    for name in ("--scripts", "--notebooks", "--other"):
        parser.add_argument(name, type=Path, required=True)
    parser.add_argument("--peers", type=Path, help="where the peers are installed; default: PATH")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--only", nargs="*", default=[""], help="cases whose name has one of these")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name, make in Bench(options, Path(scratch)).cases():
            if any(word in name for word in options.only):
                report(make(), options.runs)


def report(case: Case, runs: int) -> None:
    results: dict[str, list[tuple[float, float]]] = {name: [] for name in case.commands}
    for _ in range(runs):
        for name, command in case.commands.items():
            if (
                sum(seconds for seconds, _ in results[name]) < PATIENCE_SECONDS / 3
                or name == "splitaudit"
            ):
                case.before_each()
                results[name].append(timed(command, case.folder))
    medians = {
        name: statistics.median(seconds for seconds, _ in each) for name, each in results.items()
    }
    print(case.title)
    for name, median in medians.items():
        ratio = f"{median / medians['splitaudit']:6.2f}x ours" if "splitaudit" in medians else ""
        print(
            f"  {name:<46}{median:8.3f} s{max(peak for _, peak in results[name]):6.0f} MB {ratio}",
            flush=True,
        )


if __name__ == "__main__":
    main()
