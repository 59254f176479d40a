"""Experiments on a cluster of several hosts, while faults of every kind strike in a seeded order."""

import json
import os
import random
import signal
import time
from collections import Counter
from contextlib import ExitStack, closing, suppress

import pytest
from harness import ABSCHED, ABWORKER, ROOT, Cluster, descendants, is_alive, wait_for
from help_site import SCORES, experiment, write_pair
from networked import Host, NetworkedServers, Switch

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="network namespaces take root")

WORKERS, SCHEDULERS = 3, 2


class Visitor(Cluster):
    """A user whose commands run on a host."""

    def __init__(self, folder, env, host):
        super().__init__(folder, env)
        self.program = [*host.enter, f"--wd={folder}", ABSCHED]


class Storm:
    """Each fault is a generator: it does its harm, yields for how many seconds, and then mends it."""

    def __init__(self, folder, stack, longest_s):
        self.folder, self.longest_s = folder, longest_s
        self.random = random.Random(1)
        self.switch = stack.enter_context(closing(Switch()))
        self.servers = stack.enter_context(closing(NetworkedServers(Switch.ADDRESS, self.switch.enter)))
        (folder / "tmp").mkdir()
        self.user = Visitor(folder, self.servers.settings() | {"TMPDIR": str(folder / "tmp")}, self.switch)
        self.user.run("migrate")
        self.hosts = [stack.enter_context(closing(Host())) for _ in range(WORKERS)]
        for number, host in enumerate(self.hosts):
            self.switch.add(host, number)
            host.sh(f"mkdir '{folder}/disk{number}'; mount -t tmpfs -o size=48m disk '{folder}/disk{number}'")
        self.programs, self.ever_started, self.harmed, self.mends = {}, set(), set(), []
        stack.callback(self.stop_programs)
        for number in range(WORKERS + SCHEDULERS):
            self.start(number)

    def start(self, number):
        if number < WORKERS:
            command = [*self.hosts[number].enter, ABWORKER, "--slots=2", f"--cache={self.folder}/disk{number}/cache"]
        else:
            command = [*self.switch.enter, ABSCHED, "serve", "--no-dashboard"]
        path = self.folder / f"program{number}.log"
        with open(path, "a") as log:
            starts = path.read_text().count(" is ready")
            self.programs[number] = self.user.start(*command, stderr=log)
        wait_for(lambda: path.read_text().count(" is ready") > starts, f"program {number} to start")

    def note_processes(self):
        self.ever_started.update(pid for one in self.programs.values() for pid in descendants(one.pid))

    def stop_programs(self):
        self.note_processes()
        for program in self.programs.values():
            program.send_signal(signal.SIGCONT)
            program.terminate()
        self.statuses = [program.wait(90) for program in self.programs.values()]

    def a_while(self):
        return self.random.uniform(0.2, self.longest_s)

    def kill(self, number):
        self.note_processes()
        self.programs[number].kill()
        assert self.programs[number].wait() == -signal.SIGKILL
        yield self.a_while() / 4
        # A program that cannot reach its servers at the start says so and ends, for its supervisor to try again.
        while self.harmed & {"postgres", "redis"}:
            yield 0.1
        self.start(number)

    def pause(self, number):
        self.programs[number].send_signal(signal.SIGSTOP)
        yield self.a_while()
        self.programs[number].send_signal(signal.SIGCONT)

    def partition(self, number):
        self.switch.cut_off(number)
        yield self.a_while()
        self.switch.connect(number)

    def crash_browser(self, number):
        """Ends one of its processes, which may be the main one."""
        browser = [pid for pid in descendants(self.programs[number].pid) if is_browser(pid)]
        with suppress(ProcessLookupError, IndexError):
            os.kill(browser[int(self.random.random() * len(browser))], signal.SIGKILL)
        yield 0

    def fill_disk(self, number):
        filler = f"'{self.folder}/disk{number}/filler'"
        self.hosts[number].sh(f"cat /dev/zero >{filler} 2>/dev/null || true")
        yield self.a_while()
        self.hosts[number].sh(f"rm {filler}")

    def flush(self, _):
        assert self.servers.redis("FLUSHALL") == "OK"
        yield 0

    def restart(self, name):
        """PostgreSQL stops without a checkpoint, as in a crash."""
        self.servers.stop(name, signal.SIGQUIT if name == "postgres" else signal.SIGKILL)
        yield self.a_while() / 4
        self.servers.start(name)

    def deck(self):
        workers, schedulers = range(WORKERS), range(WORKERS, WORKERS + SCHEDULERS)
        on_workers = (self.kill, self.pause, self.partition, self.crash_browser, self.fill_disk)
        faults = [(fault, workers) for fault in on_workers] + [(self.kill, schedulers), (self.pause, schedulers)]
        faults += [(self.flush, ["redis"]), (self.restart, ["redis"]), (self.restart, ["postgres"])]
        return self.random.sample(faults, len(faults))

    def strike(self, fault, targets):
        while not (whole := [target for target in targets if target not in self.harmed]):
            self.wait(0.1)
        target = self.random.choice(whole)
        self.harmed.add(target)
        course = fault(target)
        self.mends.append((time.monotonic() + next(course), target, course))

    def wait(self, seconds):
        time.sleep(seconds)
        for mend in [mend for mend in self.mends if mend[0] <= time.monotonic()]:
            self.mends.remove(mend)
            if (longer := next(mend[2], None)) is None:
                self.harmed.remove(mend[1])
            else:
                self.mends.append((time.monotonic() + longer, *mend[1:]))


def is_browser(pid):
    with suppress(OSError):
        return "chrom" in os.readlink(f"/proc/{pid}/exe")


def weather(storm, specs, faults, gap_s):
    """Keeps an experiment of each spec running until the faults are over. Gives {id: the spec's position}."""
    submitted, struck = {}, Counter()
    while struck.total() < faults:
        for fault, targets in storm.deck():
            if not storm.harmed & {"postgres", "redis"}:
                busy = storm.servers.psql("SELECT experiment_id FROM absched.experiments WHERE status = 'running'")
                for position in set(range(len(specs))) - {submitted[name] for name in busy.split()}:
                    submitted[storm.user.submit(specs[position], "--detach")["id"]] = position
            storm.wait(storm.random.uniform(0, 2 * gap_s))
            storm.strike(fault, targets)
            struck[fault.__name__] += 1
    while storm.mends:
        storm.wait(0.1)
    print(f"{struck.total()} faults ({dict(struck)}) in {len(submitted)} experiments")
    return submitted


def check_faults_change_nothing(cluster, folder, specs, faults, gap_s, longest_s):
    calm = [cluster.submit(spec, cwd=folder) for spec in specs]
    with ExitStack() as stack:
        storm = Storm(folder, stack, longest_s)
        for name, position in weather(storm, specs, faults, gap_s).items():
            report = json.loads(storm.user.run("watch", name, "--json").stdout)
            assert (report["status"], report["summary"]) == ("finished", calm[position]["summary"])
            assert storm.user.sql(SCORES.format(name)) == cluster.sql(SCORES.format(calm[position]["id"]))
        jobs = storm.user.sql("SELECT state, attempts, count(*) FROM jobs GROUP BY 1, 2 ORDER BY 2")
        print(jobs)
        assert {row["state"] for row in jobs} == {"done"}
    assert storm.statuses == [0] * (WORKERS + SCHEDULERS)
    assert storm.ever_started
    wait_for(lambda: not any(map(is_alive, storm.ever_started)), "every process to end", seconds=20)
    assert not list((folder / "tmp").iterdir())
    assert not storm.user.sanitizer_reports()
    return sum(row["count"] for row in jobs if row["attempts"] > 1)


def served_site():
    app = {"path": "site", "start": "exec /usr/bin/python3 -m http.server $PORT"}
    return experiment(app=app, compare=[{"path": "fixed"}], cases=6)


def test_one_fault_of_each_kind(cluster, tmp_path):
    write_pair(tmp_path)
    check_faults_change_nothing(cluster, tmp_path, [served_site()], faults=10, gap_s=0.7, longest_s=3)


@pytest.mark.slow
def test_two_hundred_faults(cluster, tmp_path):
    write_pair(tmp_path)
    specs = [served_site(), ROOT / "app/experiment.yaml"]
    retried = check_faults_change_nothing(cluster, tmp_path, specs, faults=200, gap_s=2.5, longest_s=20)
    assert retried > 20
