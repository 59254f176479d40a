"""The sides of the session benchmarks. Each runs sessions on a page, and checks that all were done and stored."""

import contextlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from harness import Cluster
from kit import cpu_seconds, npm_install, pip_install, started
from servers import embedded_pid
from shop_site import built_site
from shopper import LABELS, STEPS, SUCCESS, TASK, Shopper

PEER_SOURCE = Path(__file__).parent / "peers"
CORES = len(os.sched_getaffinity(0))
CHROMIUM = os.environ.get("ABSCHED_BROWSER") or "/usr/lib/chromium/chromium-headless-shell"
# Debugging aids of the tests, which users do not run with.
TEST_SETTINGS = ("G_SLICE", "G_DEBUG")


@dataclass
class Pace:
    per_second: float
    cpu_ms: float  # for each session


@contextlib.contextmanager
def timed(side, count):
    pace = Pace(0, 0)
    cpu, start = side.cpu_seconds(), time.monotonic()
    yield pace
    pace.per_second = count / (time.monotonic() - start)
    pace.cpu_ms = (side.cpu_seconds() - cpu) / count * 1000


class Absched:
    """An embedded cluster. The time is that of the whole `absched submit`, reports included."""

    def __init__(self, folder, driver):
        self.driver, self.model = driver, Shopper()
        self.cluster = Cluster(folder, self.model.env if driver == "model" else {})
        for name in TEST_SETTINGS:
            del self.cluster.env[name]
        self.urls = json.loads(self.cluster.run("up", "--json").stdout)

    def cpu_seconds(self):
        daemons = [embedded_pid(self.cluster, path.stem) for path in self.cluster.home.glob("*.pid")]
        return cpu_seconds(*daemons) + sum(os.times()[:4])

    def experiment(self, path, count, labels):
        persona = {"id": "shopper", "driver": self.driver, "success": {"text": f"Cart holds {len(labels)} items"}}
        persona |= {"task": TASK} if self.driver == "model" else {"steps": [{"click": label} for label in labels]}
        return {"app": {"path": str(built_site()), "entry": path}, "personas": [persona], "cases": count, "variants": 0}

    def run(self, path, count, labels=LABELS):
        spec = self.experiment(path, count, labels)
        with timed(self, count) as pace:
            report = self.cluster.submit(spec)
        mine = f"experiment_id = '{report['id']}'"
        [stored] = self.cluster.sql(
            f"SELECT (SELECT count(*) FROM sessions WHERE {mine} AND done) AS done,"
            f" (SELECT count(*) FROM steps WHERE {mine} AND observation LIKE '%Cart holds%') AS steps"
        )
        assert stored == {"done": count, "steps": count * len(labels)}, stored
        return pace

    def prompts(self, path):
        self.model.prompts, self.model.listening = [], True
        self.run(path, 1)
        self.model.listening = False
        return self.model.prompts

    def close(self):
        self.cluster.close()
        self.model.shutdown()


class Peer:
    """A peer's processes, with an empty home and a network of their own that has only loopback."""

    def __init__(self, folder, command, copies, at_once, env):
        self.folder, self.at_once = Path(folder), at_once
        confined = ["bwrap", "--dev-bind", "/", "/", "--unshare-net", "--die-with-parent"]
        # Chromium keeps its sandbox only for a user other than root.
        confined += ["--unshare-user", "--uid", "1000", "--gid", "1000"]
        host = [sys.executable, PEER_SOURCE / "host.py", built_site(), str(copies)]
        env = {"PATH": os.environ["PATH"], "HOME": folder, "TMPDIR": folder, **env}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        self.process = subprocess.Popen([*confined, *host, *command], cwd=folder, env=env, **pipes)

    def cpu_seconds(self):
        return cpu_seconds(self.process.pid)

    def obey(self, path, count, **order):
        """Returns what the model was sent, if the order says `listen`."""
        stored = Path(tempfile.mkdtemp(dir=self.folder))
        results = [str(stored / f"{number}.json") for number in range(count)]
        order = {"path": path, "results": results, "at_once": self.at_once, **order}
        with timed(self, count) as self.pace:
            print(json.dumps(order), file=self.process.stdin, flush=True)
            answer = self.process.stdout.readline()
        for result in (json.loads(Path(name).read_text()) for name in results):
            assert SUCCESS in result["last"] and len(result["steps"]) > STEPS, result
        shutil.rmtree(stored)
        return json.loads(answer)

    def run(self, path, count, **order):
        self.obey(path, count, **order)
        return self.pace

    def close(self):
        self.process.communicate()


def playwright():
    installed = npm_install("playwright", "playwright-core@1")
    return started(Peer, ["node", PEER_SOURCE / "playwright.mjs", installed, CHROMIUM], 1, 3 * CORES, {})


def browser_use():
    """A process for each core, since its Python is what limits it."""
    python = pip_install("browser-use", "browser-use")
    off = ("ANONYMIZED_TELEMETRY", "BROWSER_USE_CLOUD_SYNC", "BROWSER_USE_VERSION_CHECK", "BROWSER_USE_CLOUD_HINTS")
    env = dict.fromkeys(off, "false") | {"BROWSER_USE_LOGGING_LEVEL": "result"}
    return started(Peer, [python, PEER_SOURCE / "agents.py", CHROMIUM], CORES, 2 * CORES, env)


def race(table, work, ours, peer_name, peer, goal, runs):
    """Adds the rate and the CPU time of two sides that take turns. Each is a function that returns a Pace."""
    our_paces, peer_paces = zip(*[(ours(), peer()) for _ in range(runs)], strict=True)
    for unit, name, target in (("Sessions a second", "per_second", goal), ("CPU ms a session", "cpu_ms", None)):
        figures = [[getattr(pace, name) for pace in paces] for paces in (our_paces, peer_paces)]
        table.add_comparison(f"{unit}, {work}", figures[0], peer_name, figures[1], target, seconds=name == "cpu_ms")
