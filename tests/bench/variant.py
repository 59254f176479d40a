"""A new variant of a Vite app, from its patch to its first page.

absched has tested arm A before. Its time is the `build` job's, from being planned to its stored result: the worker
applies the patch, builds, and loads the page in Chromium. The peer, with npm's cache warm and no sandbox, clones,
applies the patch, runs `npm ci`, the build and `vite preview`, and loads the page in a browser that is already running.
"""

import re
import subprocess
import tempfile
import time
import uuid
from pathlib import Path

from kit import PEERS, Goal, started
from vite_app import HEADING, write_app

# isort: split
from dashboard_kit import Page
from harness import Cluster

BUILD_SECONDS = """SELECT extract(epoch FROM finished_at - created_at) AS seconds
                   FROM jobs WHERE kind = 'build' AND experiment_id = '{}'"""


class Bench:
    def __init__(self, cluster, page):
        self.cluster, self.page = cluster, page
        self.env = cluster.env | {"npm_config_cache": str(PEERS / "npm-cache"), "NO_COLOR": "1"}
        self.app = write_app(cluster.folder / "app", self.env)
        self.shell("git init -q && git add . && git -c user.name=a -c user.email=a@localhost commit -qm A", self.app)
        self.whole_submits = []

    def shell(self, command, folder):
        subprocess.run(command, shell=True, cwd=folder, env=self.env, check=True, stdout=subprocess.DEVNULL)

    def new_patch(self):
        """Gives its file, and the heading that it brings."""
        heading, source = f"Variant {uuid.uuid4().hex}", self.app / "src/main.tsx"
        source.write_text(source.read_text().replace(HEADING, heading))
        self.shell("git diff >../change.patch && git checkout -q .", self.app)
        return self.cluster.folder / "change.patch", heading

    def ours(self):
        patch, heading = self.new_patch()
        persona = {"driver": "script", "steps": [{"click": "Next ledger"}], "success": {"text": "Ledger 1,"}}
        spec = {"app": {"path": str(self.app)}, "personas": [persona], "cases": 1, "compare": [{"patch": str(patch)}]}
        start = time.monotonic()
        report = self.cluster.submit(spec, "--cleanup")
        self.whole_submits.append(time.monotonic() - start)
        assert [arm["done"] for arm in report["arms"]] == [1, 1], report
        assert self.cluster.sql(f"SELECT FROM steps WHERE observation LIKE '%{heading}%'")
        return self.cluster.sql(BUILD_SECONDS.format(report["id"]))[0]["seconds"]

    def peer(self):
        patch, heading = self.new_patch()
        with tempfile.TemporaryDirectory(dir=self.cluster.folder) as clone:
            start = time.monotonic()
            self.shell(f"git clone -q ../app . && git apply ../{patch.name}", clone)
            self.shell("npm ci --silent --prefer-offline --no-audit --no-fund && npm run build 2>&1", clone)
            preview = [Path(clone) / "node_modules/.bin/vite", "preview", "--host", "127.0.0.1", "--port", "0"]
            with subprocess.Popen(preview, cwd=clone, env=self.env, stdout=subprocess.PIPE, text=True) as server:
                try:
                    self.page.fresh({})
                    self.page.goto(next(found[0] for line in server.stdout if (found := re.search(r"http\S+", line))))
                    assert self.page.textContent("h1") == heading
                    return time.monotonic() - start
                finally:
                    server.terminate()


def benchmark(table):
    with started(Cluster) as cluster:
        page = Page()
        try:
            bench = Bench(cluster, page)
            bench.ours(), bench.peer()
            work = "A new variant of a Vite app, from patch to first page, s"
            table.compare(work, bench.ours, "clone, npm ci, build, start", bench.peer, Goal(3, 6), seconds=True)
            table.add("The whole `submit` of that variant, with a session on each arm, s", bench.whole_submits[1:])
        finally:
            page.quit()
