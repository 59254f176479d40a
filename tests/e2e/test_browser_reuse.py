"""What the observer keeps of a look, and what the worker keeps of an app's compiled code, changes no result."""

import itertools
import random

import pytest
from harness import write_files
from test_browser import PAGES, Run

TOGGLES = (
    "text own ancestor sibling has checked target variable choice value inner animated inserted adopted disabled"
    " popping named float frame tracks rows twins picture ampersand fields columns aligned"
).split()
# After one of these, nothing is kept.
LAST_CHANGES = ["edit", "shadow"]
SEEDS = range(len(LAST_CHANGES))
POINTS = ["Point one", "Point two", "Point three"]


def tour(seed):
    """Each toggle twice, among the moves of the pointer and the changes that cannot be undone."""
    moves = [*TOGGLES, *TOGGLES, "within", "handled", *POINTS]
    random.Random(seed).shuffle(moves)
    return [*moves, LAST_CHANGES[seed]]


def visitor(name, moves, query):
    steps = [{"hover": move} if move in POINTS else {"click": "Next"} for move in moves]
    plan = ",".join(move for move in moves if move not in POINTS)
    return {"id": name, "entry": f"/changing.html?plan={plan}&{query}", "driver": "script", "steps": [*steps, "wait"]}


@pytest.fixture(scope="module")
def tours(cluster):
    personas = [visitor(f"{kind}-{seed}", tour(seed), kind) for seed in SEEDS for kind in ("kept", "whole")]
    return Run(cluster, cluster.submit({"app": {"path": str(PAGES)}, "cases": len(personas), "personas": personas}))


@pytest.mark.parametrize("seed", SEEDS)
def test_a_look_that_keeps_blocks_shows_what_a_whole_one_does(tours, seed):
    kept, whole = ([step["observation"] for step in tours.steps[f"{kind}-{seed}"]] for kind in ("kept", "whole"))
    moves = tour(seed)
    assert [move for move, (a, b) in zip(moves, itertools.pairwise(whole), strict=True) if a == b] == []
    assert [move for move, a, b in zip(moves, kept[1:], whole[1:], strict=True) if a != b] == []


def test_a_nested_hover_rule_makes_a_button_of_its_own_element_only(tours):
    screen = tours.steps["whole-0"][0]["observation"]
    assert "button By a nested rule" in screen
    assert "button Calm" not in screen


# Each answer is as long as the others, which is all that an older V8 compares.
TICKET_APP = """
import http.server, os, secrets

class Pages(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        ticket = secrets.token_hex(8)
        page = f'<p>Served {ticket}</p><script src="/app.js"></script><button>Go</button>'
        if self.path == '/app.js':
            ticket = self.headers['Cookie'].split('=')[1]
            page = f'document.write("<p>Ran {ticket}</p>");' + '// Worth caching.' * 200
        self.send_response(200)
        self.send_header('Content-Type', 'text/javascript' if self.path == '/app.js' else 'text/html')
        self.send_header('Set-Cookie', f'ticket={ticket}')
        self.end_headers()
        self.wfile.write(page.encode())

http.server.ThreadingHTTPServer(('127.0.0.1', int(os.environ['PORT'])), Pages).serve_forever()
"""


def test_a_script_that_differs_between_sessions_is_never_run_from_older_code(own_cluster, tmp_path):
    write_files(tmp_path, {"app.py": TICKET_APP})
    persona = {"id": "caller", "driver": "script", "steps": [{"click": "Go"}]}
    spec = {"app": {"path": str(tmp_path), "start": "python3 app.py"}, "personas": [persona], "cases": 20}
    own_cluster.submit(spec | {"variants": 0})
    screens = [row["observation"].split() for row in own_cluster.sql("SELECT observation FROM absched.steps")]
    tickets = {(words[words.index("Served") + 1], words[words.index("Ran") + 1]) for words in screens}
    assert len(tickets) == 20
    assert [pair for pair in tickets if pair[0] != pair[1]] == []
