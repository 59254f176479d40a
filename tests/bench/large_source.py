"""`absched submit` of a site of 20,000 files and 80 MB, from start to exit, with one scripted session on each arm."""

import random
import subprocess
import time
import uuid

from kit import started

# isort: split
from appkit import BUTTON, experiment, screens
from harness import Cluster, write_files

MEAN_LINES = 100


def write_site(folder, count):
    """No file is like one of an earlier site."""
    salt, dice = uuid.uuid4().hex, random.Random(1)
    lines = [f"export const item{dice.getrandbits(24)} = load({dice.getrandbits(32)});\n" for _ in range(5000)]
    files = {
        f"src/{n % 40}/{n % 1000}/module{n}.js": f"// {salt} {n}\n"
        + "".join(dice.choices(lines, k=int(dice.expovariate(1 / MEAN_LINES))))
        for n in range(count)
    }
    return write_files(folder, files | {"index.html": f"{BUTTON}\n"})


def git(cluster, site, *arguments):
    command = ["git", "-c", "user.name=a", "-c", "user.email=a@localhost", "-c", "gc.auto=0", *arguments]
    return subprocess.run(command, cwd=site, env=cluster.env, check=True, capture_output=True).stdout


def time_submit(cluster, site, variant=None, heading=""):
    start = time.monotonic()
    report = cluster.submit(experiment({"path": str(site)}, compare=[variant] if variant else []), "--cleanup")
    seconds = time.monotonic() - start
    assert [arm["done"] for arm in report["arms"]] == [1] * (2 if variant else 1), report
    assert not variant or heading in screens(cluster, report, "B")[0]
    return seconds


def time_variant(cluster, site, kind):
    heading = uuid.uuid4().hex
    git(cluster, site, "checkout", "-qb", heading)
    write_files(site, {"index.html": f"{BUTTON}\n<h1>{heading}</h1>\n"})
    write_files(cluster.folder, {"change.patch": git(cluster, site, "diff")})
    git(cluster, site, "commit", "-qam", heading)
    git(cluster, site, "checkout", "-q", "main")
    return time_submit(cluster, site, {"ref": heading} if kind == "ref" else {"patch": "change.patch"}, heading)


def measure(table, cluster):
    count = 2000 if table.quick else 20000
    work = f"Submit of {count:,} files"
    time_submit(cluster, write_site(cluster.folder / "small", 1))
    sites = [write_site(cluster.folder / f"site{n}", count) for n in range(table.runs)]
    table.add(f"{work}, first time, s", [time_submit(cluster, site) for site in sites])
    site = sites[0]
    table.measure(f"{work}, unchanged, s", lambda: time_submit(cluster, site))
    for arguments in (["init", "-qb", "main"], ["add", "."], ["commit", "-qm", "A"], ["gc", "-q"]):
        git(cluster, site, *arguments)
    table.measure(f"{work}, unchanged, in git, s", lambda: time_submit(cluster, site))
    for kind in ("patch", "ref"):
        table.add(f"{work}, with a new {kind}, s", [time_variant(cluster, site, kind) for _ in range(table.runs)])


def benchmark(table):
    with started(Cluster) as cluster:
        measure(table, cluster)
