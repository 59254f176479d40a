"""Scripted sessions against Playwright: a fresh context, the load, 10 x (click, observe), and the result stored."""

from functools import partial

from contenders import CORES, Absched, playwright, race
from kit import Goal, started
from shop_site import PAGES

# Sessions in a turn, for each core: ours and the peer's, so that both turns last some seconds.
WORK = {
    "a React shop": (Goal(4, 8), 48, 9),
    "a light page": (Goal(2.5, 5), 90, 18),
    "10,000 elements": (Goal(2.5, 5), 12, 1),
}


def benchmark(table):
    with started(Absched, "script") as ours, playwright() as peer:
        for side in (ours, peer):
            side.run(PAGES["a React shop"], 3 * CORES)
        for work, (goal, *counts) in WORK.items():
            our_count, peer_count = (max(count // 3 if table.quick else count, 1) * CORES for count in counts)
            turns = partial(ours.run, PAGES[work], our_count), "Playwright", partial(peer.run, PAGES[work], peer_count)
            race(table, work, *turns, goal, table.runs)
