"""tercet reload, and SIGHUP."""

import os
import signal
import subprocess
from pathlib import Path

from cluster import Cluster
from harness import Tercet, eventually, finish, until


def script(tercet: Tercet, name: str, body: str) -> Path:
    path = tercet.write(name, f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


def noting_prolog(tercet: Tercet) -> str:
    """The setting for a prolog that notes each job's id."""
    path = script(tercet, "prolog", f"echo $TERCET_JOB_ID >> {tercet.folder}/prologs")
    return f'node.prolog = "{path}"\n'


def files_of(tercet: Tercet) -> list[str]:
    return [(tercet.home / name).read_text() for name in ("tercet.toml", "run/tercet.toml")]


def test_reload_disturbs_nothing_and_outlasts_a_crash(tercet: Tercet) -> None:
    tercet.up(settings={"local.cpus": "2"})
    running = tercet.submit(until("go"))
    running.reaches(state="running")
    waiter = tercet.start("wait", running)
    daemons, old = tercet.daemons(), files_of(tercet)[0]

    tercet.write("new.toml", old + noting_prolog(tercet))
    reloaded = tercet.json("reload", "--config", "new.toml")
    assert [each["role"] for each in reloaded["daemons"]] == ["broker", "site", "node"]
    assert files_of(tercet) == [tercet.read("new.toml")] * 2
    assert (tercet.home / "tercet.toml.old").read_text() == old
    first = tercet.submit("true")
    first.completes()

    tercet.write("go")
    finish(waiter)
    assert (tercet.daemons(), running["attempt"]) == (daemons, 1)
    for log in tercet.home.glob("log/*.log"):
        text = log.read_text()
        assert text.count("Reloaded") == 1 and "Lost" not in text and "out of reach" not in text

    tercet.kill("node")
    tercet.up()
    second = tercet.submit("true")
    second.completes()
    assert tercet.read("prologs").split() == [first.name, second.name]


def test_a_bad_file_changes_nothing(tercet: Tercet) -> None:
    assert "tercet up" in tercet.error("reload", status=1)
    tercet.up()
    before = files_of(tercet)
    for line, status, complaint in [
        ('site.polcy = "fifo"', 2, "new.toml:2: There is no setting 'site.polcy'.\nDid you mean"),
        ("site.policy = ", 2, "new.toml:2: "),
        ('node.epilog = "/no/such"', 2, "node.epilog: Cannot use '/no/such'"),
        ('site.name = "x"\nlocal.nodes = 2', 1, "only a restart can change local.nodes, site.name"),
    ]:
        tercet.write("new.toml", noting_prolog(tercet) + line + "\n")
        assert complaint in tercet.error("reload", "--config", "new.toml", status=status)
    assert "is empty" in tercet.error("reload", "--config", "/dev/null", status=2)
    assert "No such file" in tercet.error("reload", "--config", "none.toml", status=2)
    assert files_of(tercet) == before
    tercet.submit("true").completes()
    assert tercet.read("prologs") == ""


def test_up_points_to_reload_which_starts_a_new_health_check(tercet: Tercet) -> None:
    tercet.up()
    check = script(tercet, "check", "echo the fan has stopped; exit 1")
    (tercet.home / "tercet.toml").write_text(f'node.health_check = "{check}"\n')
    assert "tercet reload" in finish(tercet.start("up"))[1]
    assert "the broker, the site, node n01" in tercet("reload")
    eventually(lambda: "the fan has stopped" in tercet("nodes"))
    assert finish(tercet.start("up"))[1] == ""


def test_reload_reaches_the_daemons_that_are_left(tercet: Tercet) -> None:
    tercet.up()
    tercet.kill("site", "broker")
    tercet("reload", "--config", tercet.write("new.toml", noting_prolog(tercet)))
    tercet.up()
    job = tercet.submit("true")
    job.completes()
    assert tercet.read("prologs").split() == [job.name]


def test_daemons_reload_the_file_that_they_were_started_with(tercet: Tercet) -> None:
    tercet.expected_complaints.append("The old settings stay in force.*etc.toml:1")
    tercet.write("etc.toml", "version = 1\n")
    daemons = [
        subprocess.Popen(
            ["tercetd", "--config", "etc.toml", role], cwd=tercet.folder, env=tercet.environment
        )
        for role in ("broker", "site", "agent")
    ]

    def await_logs(text: str, count: int) -> None:
        def logs() -> list[str]:
            return [log.read_text() for log in tercet.home.glob("log/*.log")]

        eventually(logs, lambda now: sum(text in log for log in now) == count)

    try:
        await_logs("Started", 3)
        tercet.write("etc.toml", "nonsense\n")
        for daemon in daemons:
            os.kill(daemon.pid, signal.SIGHUP)
        await_logs("The old settings stay", 3)
        assert (tercet.home / "run/tercet.toml").read_text() == "version = 1\n"

        tercet.write("etc.toml", noting_prolog(tercet))
        os.kill(daemons[1].pid, signal.SIGHUP)
        await_logs("Reloaded", 2)
        eventually(lambda: tercet.json("sites"), lambda sites: any(site["nodes"] for site in sites))
        job = tercet.submit("true")
        job.completes()
        assert tercet.read("prologs").split() == [job.name]

        assert tercet.json("reload")["file"] == str(tercet.folder / "etc.toml")
        other = tercet.write("other.toml", "version = 1\n")
        assert "etc.toml" in tercet.error("reload", "--config", other, status=2)
    finally:
        for daemon in daemons:
            daemon.terminate()
        assert [daemon.wait() for daemon in daemons] == [0, 0, 0]

    tercet.up()
    assert tercet.read("home/tercet.toml") == tercet.read("etc.toml")


def test_operators_reload_from_a_login_node_and_can_be_changed(cluster: Cluster) -> None:
    cluster.start()
    file = cluster.head.home / "tercet.toml"
    text = file.read_text()
    assert "operators" in cluster.alice.error("reload", status=1)
    assert "owner" in cluster.olga.error("reload", "--config", "/dev/null", status=1)

    file.write_text(text + "site.polcy = 1\n")
    assert "site.policy" in cluster.olga.error("reload", status=2)
    file.write_text(text + "local.cpus = 3\n")
    assert "local.cpus" in cluster.olga.error("reload", status=1)

    file.write_text(text.replace("@staff9", "@staff9,@physics"))
    cluster.olga("reload")
    file.write_text(text)
    cluster.alice("reload")
    assert "operators" in cluster.alice.error("reload", status=1)
    assert "the login agent" in cluster.login.root("reload")


def test_a_refused_file_does_not_keep_a_daemon_from_coming_back(tercet: Tercet) -> None:
    tercet.up()
    (tercet.home / "tercet.toml").write_text('site.filter = "/no/such/filter"')
    assert "site.filter: Cannot use" in tercet.error("reload", status=2)
    (tercet.home / "tercet.toml").write_text("site.polcy = 1")
    tercet.kill("broker")
    assert "Did you mean 'site.policy'?" in finish(tercet.start("up"))[1]
    tercet.submit("true").completes()
