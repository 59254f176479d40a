"""Whether a worker's memory and descriptors stay flat over 5,000 browser sessions."""

import json
import statistics
import time
from pathlib import Path

from appkit import BUTTON, experiment
from harness import Cluster, descendants, write_files
from kit import pss_mib, started
from servers import embedded_pid, psql


def descriptors(root):
    count = 0
    for pid in (root, *descendants(root)):
        try:
            count += len(list(Path(f"/proc/{pid}/fd").iterdir()))
        except (FileNotFoundError, ProcessLookupError):
            continue
    return count


def samples(cluster, sessions):
    """Every two seconds: (sessions done, MiB, descriptors), of the worker with its browser."""
    site = write_files(cluster.folder / "site", {"index.html": BUTTON})
    name = cluster.submit(experiment({"path": str(site)}) | {"cases": sessions}, "--detach")["id"]
    urls = {"ABSCHED_DATABASE_URL": json.loads(cluster.run("up", "--json").stdout)["database_url"]}
    worker = embedded_pid(cluster, "worker")
    while psql(urls, "SELECT status FROM absched.experiments") == "running":
        yield int(psql(urls, "SELECT count(*) FROM absched.sessions")), pss_mib(worker), descriptors(worker)
        time.sleep(2)
    assert cluster.sql(f"SELECT count(*) FROM sessions WHERE done AND experiment_id = '{name}'") == [
        {"count": sessions}
    ]


def benchmark(table):
    sessions = 500 if table.quick else 5000
    with started(Cluster) as cluster:
        taken = list(samples(cluster, sessions))
    for column, what in ((1, "MiB"), (2, "descriptors")):
        early, late = (
            [statistics.median(sample[column] for sample in taken if low <= sample[0] / sessions < low + 0.2)]
            for low in (0.1, 0.79)
        )
        table.add_comparison(
            f"A worker's {what} at the end of {sessions:,} sessions", late, "at the start", early, None
        )
