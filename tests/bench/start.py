"""What every run pays: starting the embedded cluster, and a `submit` of one page with one scripted session."""

import time

from kit import started

# isort: split
from appkit import BUTTON, experiment
from harness import Cluster, write_files


def seconds_of(work, *arguments):
    start = time.monotonic()
    work(*arguments)
    return time.monotonic() - start


def submit(cluster):
    site = write_files(cluster.folder / "site", {"index.html": BUTTON})
    assert cluster.submit(experiment({"path": str(site)}))["arms"][0]["done"] == 1


def one_life():
    with started(Cluster) as cluster:
        return {
            "`absched up` in an empty home": seconds_of(cluster.run, "up"),
            "`absched down`": seconds_of(cluster.run, "down"),
            "`absched up` after `down`": seconds_of(cluster.run, "up"),
            "`absched up` when it is up": seconds_of(cluster.run, "up"),
            "The smallest `submit`, first on its worker": seconds_of(submit, cluster),
            "The smallest `submit`, again": seconds_of(submit, cluster),
        }


def benchmark(table):
    lives = [one_life() for _ in range(table.runs)]
    for work in lives[0]:
        table.add(f"{work}, ms", [1000 * life[work] for life in lives])
