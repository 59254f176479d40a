"""What the benchmarks share: installing peers, taking turns, and the table of medians.

A benchmark is a file in this folder with a function `benchmark(table)`. It raises if either side did not do the work.
"""

import contextlib
import os
import re
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))

from harness import BUILD, descendants

PEERS = BUILD / "bench"


def npm_install(name, *packages):
    """The folder whose node_modules has the packages."""
    folder = PEERS / name
    if not (folder / "node_modules/.package-lock.json").exists():
        subprocess.run(["npm", "install", "--silent", "--prefix", folder, *packages], check=True)
    return folder


def pip_install(name, *packages):
    """The Python of a virtual environment that has the packages."""
    folder = PEERS / name
    if not (folder / "installed").exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([folder / "bin/pip", "install", "--quiet", *packages], check=True)
        (folder / "installed").touch()
    return folder / "bin/python"


@contextlib.contextmanager
def started(kind, *arguments):
    """A cluster or a peer in a folder of its own, closed at the end."""
    with tempfile.TemporaryDirectory() as folder, contextlib.closing(kind(folder, *arguments)) as side:
        yield side


def sum_over_processes(pids, name, read):
    total = 0
    for pid in {one for root in pids for one in (root, *descendants(root))}:
        try:
            total += read(Path(f"/proc/{pid}/{name}").read_text())
        except (FileNotFoundError, ProcessLookupError):
            continue
    return total


def cpu_seconds(*pids):
    """Of the processes, all that they have started, and those that they have waited for."""
    ticks = sum_over_processes(pids, "stat", lambda text: sum(map(int, text.rsplit(")", 1)[1].split()[11:15])))
    return ticks / os.sysconf("SC_CLK_TCK")


def pss_mib(*pids):
    """The proportional set size of the processes and all that they have started."""
    kib = sum_over_processes(pids, "smaps_rollup", lambda text: sum(map(int, re.findall(r"^Pss: +(\d+)", text, re.M))))
    return kib / 1024


@dataclass
class Goal:
    """The ratio of our figure to the peer's that is to be reached. One below 1 is a ceiling."""

    must: float
    aim: float

    def judge(self, ratio):
        def reaches(goal):
            return ratio >= goal if self.must >= 1 else ratio <= goal

        return "at aim" if reaches(self.aim) else "met" if reaches(self.must) else "MISSED"


def spread(figures):
    def text(number):
        return f"{number:,.0f}" if number >= 100 else f"{number:.3g}"

    median = text(statistics.median(figures))
    return f"{median} ({text(min(figures))} to {text(max(figures))})" if len(figures) > 1 else median


@dataclass
class Table:
    """`quick` asks for a small workload, to tune with."""

    runs: int
    quick: bool
    lines: list = field(default_factory=list)

    def compare(self, work, ours, peer_name, peer, goal, seconds=False):
        """Runs both sides in turn. Each returns its figure, whose unit `work` names. With `seconds`, the figures
        are times and the ratio is the peer's to ours."""
        pairs = [(ours(), peer()) for _ in range(self.runs)]
        self.add_comparison(work, [one for one, _ in pairs], peer_name, [other for _, other in pairs], goal, seconds)

    def add_comparison(self, work, ours, peer_name, peers, goal, seconds=False):
        ratio = statistics.median(ours) / statistics.median(peers)
        ratio = 1 / ratio if seconds else ratio
        verdict = f"{goal.judge(ratio)} ({goal.must:g}x, {goal.aim:g}x)" if goal else ""
        self.add_line(work, spread(ours), f"{peer_name}: {spread(peers)}", f"{ratio:.3g}x", verdict)

    def measure(self, work, ours):
        """A figure that has no peer."""
        self.add(work, [ours() for _ in range(self.runs)])

    def add(self, work, figures):
        self.add_line(work, spread(figures), "", "", "")

    def add_line(self, *cells):
        self.lines.append(f"| {' | '.join(cells)} |")
        print(self.lines[-1], file=sys.stderr, flush=True)

    def __str__(self):
        return "\n".join(["| Work | absched | Peer | Ratio | Goal (must, aim) |", "|---|---|---|---|---|", *self.lines])
