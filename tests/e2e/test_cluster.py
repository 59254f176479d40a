"""A scheduler and workers as separate programs on two URLs, with things going wrong."""

import json
import os
import signal
import subprocess
from contextlib import suppress
from pathlib import Path
from urllib.request import urlopen

import pytest
from harness import ABSCHED, ABWORKER, ROOT, Cluster, descendants, is_alive, wait_for, write_files
from help_site import SCORES, experiment, write_pair
from networked import free_port
from servers import await_workers, embedded_pid, psql, running, scheduler, worker


def holds_a_session(remote, process):
    return psql(remote.env, f"SELECT 1 FROM absched.jobs WHERE state = 'running' AND arm IS NOT NULL AND kind IN "
                            f"('session', 'retest') AND worker LIKE '%-{process.pid}-%'")  # fmt: skip


def stop_during_a_session(remote, process):
    """Pauses the worker, at a moment when it holds a session and its browser is up."""

    def attempt():
        process.send_signal(signal.SIGSTOP)
        held = holds_a_session(remote, process) and len(descendants(process.pid)) > 2
        if not held:
            process.send_signal(signal.SIGCONT)
        return held

    wait_for(attempt, "the worker to hold a session")


def test_faults_lose_nothing_and_double_nothing(remote, cluster, servers):
    spec = experiment(compare=[{"path": "fixed"}], cases=12)
    remote.run("migrate")
    programs = scheduler(), scheduler(), worker(remote, "one"), worker(remote, "two"), worker(remote, "three")
    with running(remote, *programs) as (first_scheduler, _, killed, paused, steady):
        await_workers(remote, 3)
        name = remote.submit(spec, "--detach")["id"]
        stop_during_a_session(remote, killed)
        children = descendants(killed.pid)
        killed.kill()
        stop_during_a_session(remote, paused)
        wait_for(lambda: not any(map(is_alive, children)), "the killed worker's processes to end")
        first_scheduler.kill()
        subprocess.run(["redis-cli", "-s", servers.redis_socket, "FLUSHALL"], check=True, capture_output=True)
        psql(remote.env, "SELECT pg_terminate_backend(pid) FROM pg_stat_activity "
                         "WHERE datname = current_database() AND pid <> pg_backend_pid()")  # fmt: skip
        wait_for(lambda: not holds_a_session(remote, paused), "the paused worker's leases to end")
        paused.send_signal(signal.SIGCONT)
        report = json.loads(remote.run("watch", name, "--json").stdout)

    jobs = remote.sql("SELECT kind, state, attempts, worker FROM jobs")
    assert {job["state"] for job in jobs} == {"done"}
    assert sum(job["attempts"] > 1 for job in jobs) >= 2
    assert any(f"-{steady.pid}-" in job["worker"] for job in jobs)
    assert len({job["worker"] for job in jobs}) > 1
    assert report["sessions"] == sum(job["kind"] in ("session", "retest") for job in jobs)

    calm = cluster.submit(spec, cwd=remote.folder)
    assert (report["winner"], report["summary"]) == ("B", calm["summary"])
    assert remote.sql(SCORES.format(name)) == cluster.sql(SCORES.format(calm["id"]))


def test_a_browser_that_dies_costs_a_retry_and_no_score(remote, cluster):
    spec = experiment(cases=8)
    remote.run("migrate")
    with running(remote, scheduler(), worker(remote, "one")) as (_, only):
        name = remote.submit(spec, "--detach")["id"]
        stop_during_a_session(remote, only)
        for pid in descendants(only.pid):
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        only.send_signal(signal.SIGCONT)
        report = json.loads(remote.run("watch", name, "--json").stdout)
    assert (report["sessions"], report["sessions_spoiled"]) == (8, 0)
    calm = cluster.submit(spec, cwd=remote.folder)
    assert remote.sql(SCORES.format(name)) == cluster.sql(SCORES.format(calm["id"]))


def test_a_browser_that_can_open_no_more_windows_is_replaced(remote):
    remote.run("migrate")
    with running(remote, scheduler(), worker(remote, "one", slots=1)) as (_, only):
        remote.submit(experiment(cases=1))
        zygotes = [pid for pid in descendants(only.pid) if b"=zygote" in Path(f"/proc/{pid}/cmdline").read_bytes()]
        assert zygotes
        for pid in zygotes:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        remote.submit(experiment(cases=4))
    assert len(remote.sql("SELECT job_id FROM jobs WHERE attempts > 1")) <= 1


def test_a_stale_attempt_commits_nothing_and_a_poison_job_is_set_aside(remote):
    remote.run("migrate")

    def sql(statement):
        return psql(remote.env, f"SET search_path = absched_data; {statement}").splitlines()[-1]

    def claim_and_vanish():
        sql("SELECT count(*) FROM dispatch_jobs(1); SELECT count(*) FROM claim_jobs('w', '{1}', -1)")

    def finish(attempt):
        outcomes = json.dumps([{"id": 1, "attempt": attempt, "result": {}}])
        return sql(f"SELECT finish_jobs('w', '{outcomes}'); SELECT state FROM jobs")

    sql("INSERT INTO jobs (kind) VALUES ('ping')")
    claim_and_vanish()
    sql("SELECT sweep_jobs('{}'); SELECT 1")
    claim_and_vanish()
    assert finish(1) == "running"
    for _ in range(3):
        sql("SELECT sweep_jobs('{}'); SELECT 1")
        claim_and_vanish()
    assert finish(4) == "failed"
    assert sql("SELECT error FROM jobs") == "worker w went silent during attempt 4"


def test_pings_all_run_once_and_a_waiting_experiment_says_why(remote):
    remote.run("migrate")
    with running(remote, worker(remote, "one", slots=32)):
        name = remote.submit(experiment(), "--detach")["id"]
        assert "no scheduler is running" in remote.run("status", name).stdout
        remote.run("cancel", name)
        psql(remote.env, "INSERT INTO absched_data.jobs (kind) SELECT 'ping' FROM generate_series(1, 3000)")
        with running(remote, scheduler()):
            wait_for(lambda: psql(remote.env, "SELECT bool_and(state = 'done') FROM absched.jobs") == "t", "the pings")
    assert remote.sql("SELECT count(*), max(attempts) FROM jobs") == [{"count": 3000, "max": 1}]


def monitored():
    """The setting for a monitor on a free port, and a function that reads a page of it."""
    port = free_port()

    def read(path):
        try:
            return urlopen(f"http://127.0.0.1:{port}{path}", timeout=10).read().decode()
        except OSError:
            return ""

    return {"ABSCHED_MONITOR": str(port)}, read


def test_least_privilege_is_enough_and_both_programs_report_metrics(remote):
    remote.run("migrate")
    psql(remote.env, (ROOT / "sql/roles.sql").read_text())
    psql(remote.env, "CREATE ROLE w LOGIN IN ROLE absched_worker; CREATE ROLE r LOGIN IN ROLE absched_reader")
    as_worker, as_reader = (
        {"ABSCHED_DATABASE_URL": remote.env["ABSCHED_DATABASE_URL"].replace("//absched@", f"//{role}@")}
        for role in "wr"
    )
    (scheduler_env, read_scheduler), (worker_env, read_worker) = monitored(), monitored()
    write_files(remote.folder, {"new.patch": "--- /dev/null\n+++ b/new.txt\n@@ -0,0 +1 @@\n+new\n"})
    with (
        running(remote, scheduler(), env=scheduler_env),
        running(remote, worker(remote, "w"), env=worker_env | as_worker),
    ):
        report = remote.submit(experiment(compare=[{"patch": "new.patch"}]))
        jobs = remote.sql("SELECT count(*) FROM jobs")[0]["count"]
        wait_for(lambda: f"absched_worker_jobs_total {jobs}\n" in read_worker("/metrics"), "the worker's count")
        wait_for(lambda: "absched_running_experiments 0\n" in read_scheduler("/metrics"), "the scheduler's count")
        assert 'absched_open_jobs{state="waiting",lane="local"} 0' in read_scheduler("/metrics")
        assert read_worker("/healthz") == read_scheduler("/healthz") == "ok\n"
    assert [arm["status"] for arm in report["arms"]] == ["baseline", "dropped"]
    assert json.loads(remote.run("sql", "--json", "SELECT count(*) FROM sessions", env=as_reader).stdout) == [
        {"count": 4}
    ]
    for role, statement in (
        (as_reader, "SELECT * FROM absched_data.blobs"),
        (as_reader, "DELETE FROM absched.arms"),
        (as_worker, "UPDATE absched_data.experiments SET budget = 1000"),
        (as_worker, "DELETE FROM absched_data.jobs"),
        (as_worker, "INSERT INTO absched_data.blobs (hash, content) VALUES ('wanted', 'other')"),
    ):
        with pytest.raises(subprocess.CalledProcessError):
            psql(role, statement)


def test_deleting_frees_files_that_no_other_experiment_has(remote):
    with running(remote, scheduler(), worker(remote, "one")):
        wait_for(lambda: remote.run("workers", "--json", status=None).stdout.count("slots"), "the worker")
        kept, doomed = (remote.submit(experiment(app={"path": path}, cases=1))["id"] for path in ("site", "fixed"))
    files = "SELECT count(*) FROM absched_data.blobs"
    assert psql(remote.env, files) == "5"
    psql(remote.env, "UPDATE absched_data.blobs SET used_at = now() - interval '1 day'")
    remote.run("delete", doomed)
    assert psql(remote.env, files) == "3"
    assert remote.sql("SELECT experiment_id FROM jobs UNION SELECT experiment_id FROM steps") == [
        {"experiment_id": kept}
    ]
    assert "Deleted 0" in remote.run("prune", "1").stderr
    assert "Deleted 1" in remote.run("prune", "0").stderr
    assert psql(remote.env, files) == "0"


def test_migrations_can_race_and_a_newer_schema_is_refused(remote):
    assert "absched migrate" in remote.run("list", status=1).stderr
    racing = [remote.start(ABSCHED, "migrate", stderr=subprocess.DEVNULL) for _ in range(4)]
    assert [process.wait() for process in racing] == [0] * 4
    assert remote.run("list", "--json").stdout.strip() == "[]"
    psql(remote.env, "INSERT INTO absched_data.migrations VALUES ('999_future.sql')")
    assert "upgrade absched" in remote.run("migrate", status=1).stderr
    late = remote.start(ABWORKER, stderr=subprocess.PIPE, text=True)
    assert "upgrade absched" in late.communicate()[1]
    assert late.returncode == 1


def test_the_embedded_cluster_keeps_results_and_takes_up_new_keys(tmp_path):
    own = Cluster(tmp_path / ("a long and odd, odd name " * 4))
    try:
        write_pair(own.folder)
        name = own.submit(experiment())["id"]
        keyed = {"OPENAI_API_KEY": "made-up", "OPENAI_BASE_URL": "http://127.0.0.1:1/v1"}
        assert "Models (" in own.run("submit", "--app", "site", "--dry-run", env=keyed).stderr
        study = own.run("submit", "--app", "site", "--dry-run")
        assert "No model is configured" in study.stderr and "$5.00 is enough." in study.stdout
        pids = [embedded_pid(own, program) for program in ("worker", "scheduler", "redis", "postgres")]
        pids += [pid for parent in pids for pid in descendants(parent)]
        own.run("down")
        wait_for(lambda: not any(map(is_alive, pids)), "every process to end", seconds=10)
        assert json.loads(own.run("status", name, "--json").stdout)["verdict"] == "baseline_only"
    finally:
        own.close()


def test_a_connection_error_names_its_cause_but_not_the_password(tmp_path):
    user = Cluster(tmp_path)
    absent = user.run("list", env={"ABSCHED_DATABASE_URL": f"postgresql://u:hunter2@/db?host={tmp_path}"}, status=1)
    assert "No such file or directory" in absent.stderr
    malformed = user.run(
        "list", env={"ABSCHED_DATABASE_URL": f"postgresql://u:hunter2%zz@/db?host={tmp_path}"}, status=1
    )
    assert "malformed" in malformed.stderr
    assert "hunter2" not in absent.stderr + malformed.stderr
