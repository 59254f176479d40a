"""A tiny site whose task can be done only once its home page links to the answer, so verdicts come quickly."""

import subprocess

from harness import write_files

# What an experiment on it must come to, whatever goes wrong on the way.
SCORES = "SELECT arm, case_id, phase, done, steps, effort FROM sessions WHERE experiment_id = '{}' ORDER BY 1, 2"


def page(body):
    head = '<!doctype html>\n<meta charset="utf-8">\n<title>Pottery</title>'
    return f'{head}\n<h1>Pottery</h1>\n{body}\n<p>Since 1990</p>\n'


BROKEN = {"index.html": page("<p>Welcome</p>"), "refunds.html": page("<p>Money back within 30 days</p>")}
FIXED = BROKEN | {"index.html": page('<a href="refunds.html">Refund policy</a>')}
PERSONA = {"id": "refund", "task": "find the refund policy", "success": {"text": "within 30 days"}, "patience": 30}


def experiment(**changes):
    return {"app": {"path": "site"}, "personas": [PERSONA], "cases": 2} | changes


def write_pair(folder):
    write_files(folder / "site", BROKEN)
    write_files(folder / "fixed", FIXED)


def git(folder, *args):
    env = {"PATH": "/usr/bin:/bin", "GIT_CONFIG_GLOBAL": "/dev/null"}
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "init.defaultBranch=main"]
    done = subprocess.run(["git", *identity, *args], cwd=folder, env=env, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def commit(folder, files):
    write_files(folder, files)
    if not (folder / ".git").exists():
        git(folder, "init")
    git(folder, "add", "--all")
    git(folder, "commit", "--message", "Change")
    return git(folder, "rev-parse", "HEAD")


def tree(folder):
    """Every file under a folder, as {path: (content or link target, executable)}."""
    return {
        str(path.relative_to(folder)): (path.readlink(), False)
        if path.is_symlink()
        else (path.read_bytes(), bool(path.stat().st_mode & 0o100))
        for path in folder.rglob("*")
        if path.is_symlink() or path.is_file()
    }
