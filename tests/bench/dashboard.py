"""How long each view of the dashboard takes to open, with 1,000 experiments stored and one of 10,000 sessions.

One small experiment is run, and its rows are multiplied. Each view is opened in a newly loaded page of real
Chromium, and timed from the start of the navigation to the frame after it is drawn. CPU is the mean that the
browser, its driver, the scheduler and PostgreSQL spent together. Exits 1 if a median is over the target.
"""

import os
import statistics
import sys
import time

from kit import cpu_seconds, started

# isort: split
from dashboard_kit import Dashboard, Page
from harness import Cluster
from stored_rows import store_rows

TARGET_MS = 300
RUNS = 7

VIEWS = {
    "History": "/",
    "History, searched": "/?q=complaint+99",
    "History, last page": "/?page=50",
    "New experiment": "/new",
    "Cluster": "/cluster",
    "Overview": "/experiments/copy1",
    "Arm and diff": "/experiments/copy1/arms/B",
    "Sessions": "/experiments/copy1/sessions",
    "Sessions, last page": "/experiments/copy1/sessions?page=200",
    "Replay, side by side": "/experiments/copy1/sessions/100001?with=A",
}

NOTE_FIRST_DRAW = """window.opened = new Promise((resolve) => addEventListener("drawn",
    () => requestAnimationFrame(() => setTimeout(() => resolve(performance.now())))))"""


def time_view(page, dashboard, route):
    # With another query, the browser loads the page anew.
    page.goto(f"{dashboard.url}/?{time.monotonic_ns()}#{route}")
    milliseconds = page.evaluate("opened")
    assert page.evaluate("document.querySelector('h1').textContent") not in ("Nothing to show", "Sign in"), route
    return milliseconds


def measure(cluster, page):
    store_rows(cluster, 10000)
    dashboard = Dashboard.of(cluster)
    page.fresh({})
    page.addInitScript(NOTE_FIRST_DRAW)
    page.goto(dashboard.link)
    page.evaluate("opened")

    print(f"{'View':24}{'Median':>10}{'Slowest':>10}{'CPU':>10}")
    servers = [(cluster.home / f"{name}.pid").read_text().split()[0] for name in ("scheduler", "postgres")]
    medians = []
    for name, route in VIEWS.items():
        before = cpu_seconds(page.driver.pid, *servers)
        times = [time_view(page, dashboard, route) for _ in range(RUNS)]
        cpu = 1000 * (cpu_seconds(page.driver.pid, *servers) - before) / RUNS
        medians.append(statistics.median(times))
        print(f"{name:24}{medians[-1]:7.0f} ms{max(times):7.0f} ms{cpu:7.0f} ms", flush=True)
    start = time.monotonic()
    size = len(dashboard.request("GET", "/api/experiments/copy1/report.html").data)
    print(f"report.html of 10,000 sessions: {size / 1e6:.1f} MB in {time.monotonic() - start:.1f} s")
    print(f"{os.cpu_count()} cores, load average {os.getloadavg()[0]:.1f}")
    return max(medians)


def main():
    with started(Cluster) as cluster:
        page = Page()
        try:
            return int(measure(cluster, page) > TARGET_MS)
        finally:
            page.quit()


if __name__ == "__main__":
    sys.exit(main())
