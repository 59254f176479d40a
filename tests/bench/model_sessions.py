"""Sessions with the `model` driver against browser-use, on an instant stand-in model; and the tokens that they send."""

import json
import subprocess
from functools import partial

from contenders import CORES, Absched, browser_use, race
from kit import Goal, npm_install, started
from shop_site import PAGES, PRODUCTS
from shopper import STEPS

COUNT_TOKENS = """
const encoding = require('js-tiktoken').getEncoding('o200k_base');
const texts = JSON.parse(require('fs').readFileSync(0, 'utf8'));
console.log(texts.reduce((sum, text) => sum + encoding.encode(text).length, 0));
"""
# Sessions in a turn, for each core, ours and the peer's; and the most turns, since the peer is slow.
WORK = {"a React shop": (32, 2, 2), "a light page": (48, 2, 2), "10,000 elements": (16, 1, 1)}


def tokens(texts):
    folder = npm_install("tokens", "js-tiktoken@1")
    count = subprocess.check_output(["node", "-e", COUNT_TOKENS], cwd=folder, input=json.dumps(texts), text=True)
    return [int(count)]


def check_nothing_is_left_out(prompts):
    """Of what the shop shows on arrival: its bar, and the two rows of cards that are wholly in view."""
    screen = next(text for text in prompts if "## The screen" in text)
    for words in ("Harbour Outfitters", "Clothing", "Search", "Sort by", "Cart holds 0 items"):
        assert words in screen, words
    for product in PRODUCTS[:STEPS]:
        [card] = [line for line in screen.splitlines() if f"Add {product['name']}" in line]
        for words in (f"${product['price']}", f"{product['rating']:g} stars", product["blurb"], "Size", "XL"):
            assert words in card, (words, card)


def benchmark(table):
    shop = PAGES["a React shop"]
    with started(Absched, "model") as ours, browser_use() as peer:
        prompts = ours.prompts(shop)
        check_nothing_is_left_out(prompts)
        ours_sent = tokens(prompts)
        for name, flash_mode in (("browser-use", False), ("browser-use in flash mode", True)):
            sent = tokens(peer.obey(shop, 1, listen=True, flash_mode=flash_mode))
            table.add_comparison("Prompt tokens a session, a React shop", ours_sent, name, sent, Goal(0.33, 0.15))
        for work, (our_count, peer_count, most_runs) in WORK.items():
            our_turn = partial(ours.run, PAGES[work], our_count * CORES // (3 if table.quick else 1))
            peer_turn = partial(peer.run, PAGES[work], peer_count * CORES)
            runs = min(table.runs, most_runs)
            race(table, f"{work}, with a model", our_turn, "browser-use", peer_turn, Goal(5, 15), runs)
