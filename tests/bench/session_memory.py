"""Memory for each session, with 32 at once on the React shop and 1.5 s between steps, against Playwright."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor, wait
from unittest import mock

from contenders import Absched, playwright
from kit import Goal, pss_mib, started
from servers import await_workers, embedded_pid, running, worker
from shop_site import PAGES

AT_ONCE = 32
PAUSE_S = 1.5
SHOP = PAGES["a React shop"]


def peak_for_each(pid, work):
    with ThreadPoolExecutor() as pool:
        sessions, peak = pool.submit(work), 0
        while wait([sessions], timeout=1).not_done:
            peak = max(peak, pss_mib(pid))
    sessions.result()
    return peak / AT_ONCE


def our_memory():
    """The worker with its browser. The embedded worker gives way to one that has enough slots."""
    with started(Absched, "model") as ours:
        ours.model.pause_s = PAUSE_S
        os.kill(embedded_pid(ours.cluster, "worker"), signal.SIGTERM)
        urls = {"ABSCHED_DATABASE_URL": ours.urls["database_url"], "ABSCHED_REDIS_URL": ours.urls["redis_url"]}
        with mock.patch.dict(ours.cluster.env, urls):
            await_workers(ours.cluster, 0)
            with running(ours.cluster, worker(ours.cluster, "cache", AT_ONCE)) as [process]:
                await_workers(ours.cluster, 1)
                return peak_for_each(process.pid, lambda: ours.run(SHOP, AT_ONCE))


def peer_memory():
    with playwright() as peer:
        return peak_for_each(peer.process.pid, lambda: peer.run(SHOP, AT_ONCE, at_once=AT_ONCE, pause_s=PAUSE_S))


def benchmark(table):
    """One turn each: unlike a time, the figure hardly varies."""
    work = f"MiB a session, {AT_ONCE} at once"
    table.add_comparison(work, [our_memory()], "Playwright", [peer_memory()], Goal(0.5, 0.3))
