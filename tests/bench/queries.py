"""Reports and views, through the command line, of an experiment with 100,000 sessions and a million steps and model
calls. As many sessions again belong to 999 small experiments."""

import json
import re
import time

from kit import started

# isort: split
from harness import ROOT, Cluster
from stored_rows import store_rows

VIEWS = ["experiments", "arms", "leaderboard", "sessions", "steps", "findings", "costs", "jobs"]


def measure(table, cluster):
    sessions = 10000 if table.quick else 100000
    store_rows(cluster, sessions)

    def milliseconds(*arguments):
        start = time.monotonic()
        cluster.run(*arguments)
        return 1000 * (time.monotonic() - start)

    def add(work, *commands):
        """The slowest of the commands."""
        table.measure(f"{sessions:,} sessions: {work}, ms", lambda: max(milliseconds(*one) for one in commands))

    def whole(view, name):
        return "sql", f"SELECT count(*) FROM {view} WHERE experiment_id = '{name}'"

    assert json.loads(cluster.run("report", "copy1", "--json").stdout)["sessions"] == sessions
    assert cluster.sql("SELECT count(*) FROM steps WHERE experiment_id = 'copy1'") == [{"count": 10 * sessions}]
    add("`report`, with its three files", ("report", "copy1"))
    add("`report` of a small experiment beside it", ("report", "copy2"))
    add("`status` and `list`, the slower", ("status", "copy1"), ("list",))
    for view in VIEWS:
        add(f"counting the rows of `{view}`", whole(view, "copy1"))
    add("the slowest view of a small experiment", *(whole(view, "copy2") for view in VIEWS))
    add("`sessions` as CSV", ("sql", "--csv", "SELECT * FROM sessions WHERE experiment_id = 'copy1'"))
    examples = re.findall(r"^SELECT.*?;$", (ROOT / "sql/examples.sql").read_text(), re.M | re.S)
    add("the slowest query of sql/examples.sql", *(("sql", "--csv", query) for query in examples))


def benchmark(table):
    with started(Cluster) as cluster:
        measure(table, cluster)
