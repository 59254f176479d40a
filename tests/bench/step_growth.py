"""How the time of a step grows with the page: what a session of 30 clicks costs beyond one of 10."""

from contenders import CORES, Absched
from kit import Goal, started
from shop_site import SIZES
from shopper import LABELS


def step_ms(ours, size):
    short, long = (ours.run(f"/rows-{size}.html", 2 * CORES, LABELS * times).cpu_ms for times in (1, 3))
    return (long - short) / (2 * len(LABELS))


def benchmark(table):
    with started(Absched, "script") as ours:
        ours.run("/light.html", CORES)
        steps = {size: step_ms(ours, size) for size in SIZES}
    for size, cpu_ms in steps.items():
        table.add(f"CPU ms a step, {size:,} elements", [cpu_ms])
    small, large = min(SIZES), max(SIZES)
    growth = steps[large] / steps[small]
    work = f"Growth from {small:,} to {large:,} elements"
    table.add_comparison(work, [growth], "the page", [large / small], Goal(0.999, 0.5))
