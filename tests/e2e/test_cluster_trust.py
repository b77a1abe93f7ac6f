"""Who may join a cluster, and what its users can do to each other."""

import errno
import os
import random
import socket
import stat
import struct
import subprocess
import sys
from pathlib import Path

from cluster import GROUPS, HEAD, USERS, Cluster, toml
from harness import Job, eventually, until
from solver import Solver


def test_job_runs_as_its_owner_with_their_groups(cluster: Cluster) -> None:
    cluster.start(nodes=1)
    script = cluster.alice.write("job.sh", "#!/bin/sh\nid -u; id -G; stat -c %U:%a $0 $TMPDIR\n")
    job = Job(cluster.alice, cluster.alice("submit", script).strip())
    uid, physics = USERS["alice"], GROUPS["physics"][0]
    assert job.completes().splitlines() == [f"{uid}", f"{uid} {physics}", "alice:700", "alice:700"]
    assert (job["user"], os.stat(job["output"]).st_uid) == ("alice", uid)
    assert "runs no jobs as root" in cluster.login.root.error("submit", "--", "true", status=1)


def test_unknown_and_revoked_keys_are_refused(cluster: Cluster) -> None:
    cluster.start(nodes=1)
    stranger = cluster.add_host("stranger")
    key = stranger.root("keygen").strip()
    settings = (cluster.hosts["n1"].home / "tercet.toml").read_text()
    cluster.daemons.callback(stranger.root, "down")
    impostor = stranger.root.start("up", "--config", stranger.root.write("as-n1.toml", settings))
    eventually(lambda: key in (cluster.head.home / "log/site.log").read_text())

    job = cluster.alice.occupy()
    assert "no enrolled host 'n2'" in cluster.olga.error("revoke", "n1", "n2", status=2)
    cluster.olga("revoke", "n1")
    job.reaches(state="failed", reason="node n1 was removed")
    assert cluster.olga.json("nodes") == []
    cluster.olga("revoke", "login")
    assert "key has been revoked" in cluster.alice.error("jobs", status=1)

    revoked = cluster.hosts["n1"].root
    revoked("down")
    for command in (revoked.start("up"), impostor):
        errors = command.communicate()[1]
        assert command.returncode == 1 and "has refused us" in errors
    assert cluster.head.root.json("enrol")["hosts"] == []

    # Enrolled afresh, it joins by itself and ends the job that was given up.
    cluster.head.root("enrol", "n1", revoked("keygen").strip())
    cluster.await_state("n1", "up")
    eventually(lambda: not cluster.hosts["n1"].job_processes())


def test_only_a_login_key_vouches_for_users(cluster: Cluster) -> None:
    cluster.start(nodes=1)
    on_node = cluster.hosts["n1"].as_user("alice")
    assert "takes no commands from host n1" in on_node.error("submit", "--", "true", status=1)

    cluster.join("both", role="node,login")
    parent = cluster.alice.submit("tercet submit -J child -- true", "-C both")
    assert Job(cluster.alice, parent.completes().strip()).fields("name", "user") == (
        "child",
        "alice",
    )


def test_users_cannot_control_or_read_each_others_jobs(cluster: Cluster) -> None:
    cluster.start(nodes=1)
    alice, bob = cluster.alice, cluster.bob
    alice.environment["TOKEN"] = "hush-environment"
    job = alice.submit(f"echo hush-command; {until('go')}", "-o hush-output")
    failed = alice.submit("true", "-o /hush-folder/out")
    failed.reaches(state="failed")
    job.reaches(state="running")

    for order in ("cancel", "hold", "release", "suspend", "resume", "requeue", "logs"):
        assert "belongs to alice" in bob.error(order, job, status=1)
    assert "belongs to alice" in bob.error("resize", job, 1, status=1)
    for order in ("drain n1", "resume n1", "revoke n1", "enrol", f"enrol x {'1' * 64}"):
        assert "for the site's operators" in bob.error(*order.split(), status=1)
    assert "belongs to another user" in bob.error("down", "--kill-jobs", status=1)

    views = [f"show {job}", f"show {failed}", "jobs --all", "top", f"why {failed}"]
    seen = [bob(*view.split(), *form) for view in views for form in ([], ["--json"])]
    seen += [bob("trace"), bob.error("wait", failed, status=1)]
    assert not [text for text in seen if "hush" in text]
    assert "alice" in bob("jobs") and "hush-command" in cluster.olga("show", job)

    # Nor from beside it on its node.
    places = f"{cluster.folder}/home-* {cluster.hosts['n1'].tmp} /proc/[0-9]*/environ"
    assert bob.submit(f"grep -rlsE 'hush-(environment|command)' {places}; true").completes() == ""
    bob("wait", "--all")

    cluster.olga("suspend", job)
    assert "stopped by an operator" in alice.error("resume", job, status=1)
    cluster.olga("cancel", job)
    job.reaches(state="cancelled", reason="cancelled by an operator")


def test_output_goes_only_where_its_owner_could_write(cluster: Cluster) -> None:
    cluster.start(nodes=1)
    precious = cluster.alice.write("precious", "unharmed")
    roots = cluster.folder / "passwd"
    accounts = roots.read_text()
    link = cluster.bob.folder / "link"
    link.symlink_to(roots)
    for path in (precious, link, cluster.folder / "new/folder/out"):
        job = cluster.bob.submit("echo gotcha", f"-o {path}")
        assert "Permission denied" in job.reaches(state="failed")["reason"]
    assert (precious.read_text(), roots.read_text()) == ("unharmed", accounts)
    assert not (cluster.folder / "new").exists()

    held = cluster.bob.submit("ls /proc/$$/fd; kill -0 $PPID || echo out of reach")
    assert held.completes().split()[:3] == ["0", "1", "2"] and "out of reach" in held.output()
    assert stat.S_IMODE((cluster.login.home / "secret.key").stat().st_mode) == 0o600
    assert cluster.node("n1")["state"] == "up"


def send_garbage(family: int, address: str | tuple[str, int]) -> None:
    """Noise, and then noise inside well-formed ZeroMQ frames."""
    dice = random.Random(2005)
    greeting = b"\xff" + bytes(8) + b"\x7f\x03\x00" + b"NULL".ljust(20, b"\0") + bytes(32)
    ready = b"\x05READY\x0bSocket-Type" + struct.pack(">I", 6) + b"DEALER"
    for number in range(40):
        with socket.socket(family) as connection:
            connection.settimeout(10)
            connection.connect(address)
            try:
                if number % 2:
                    connection.sendall(greeting + bytes([4, len(ready)]) + ready)
                    for size in range(0, 256, 8):
                        connection.sendall(bytes([size % 3 == 1, size]) + dice.randbytes(size))
                connection.sendall(dice.randbytes(dice.randrange(5000)))
                connection.shutdown(socket.SHUT_WR)
                while connection.recv(4096):
                    pass
            except OSError as error:
                assert error.errno in (errno.EPIPE, errno.ECONNRESET, errno.ENOTCONN)


def test_garbage_harms_only_its_sender(cluster: Cluster) -> None:
    cluster.start(nodes=2, node={"local.cpus": 3})
    solver = Solver.submit(cluster.alice, "-N 2 -c 1-2 --malleable")
    solver.await_team(2, 1)
    hosts = cluster.hosts.values()
    daemons = [host.root.json("status")["daemons"] for host in hosts]

    n2 = cluster.hosts["n2"]
    listening = subprocess.check_output([*n2.enter(Path("/")), "ss", "-Htlnp"], text=True)
    [steward] = [line.split()[3] for line in listening.splitlines() if "tercet-steward" in line]
    targets = [
        (socket.AF_INET, (HEAD, 7340)),
        (socket.AF_INET, (n2.address, int(steward.split(":")[1]))),
    ]
    for host in hosts:
        host.root.expected_complaints.append("Dropped a malformed message")
        targets += [(socket.AF_UNIX, str(path)) for path in host.home.glob("run/*.sock")]
    code = f"from {Path(__file__).stem} import send_garbage\n"
    code += "".join(f"send_garbage({int(family)}, {address!r})\n" for family, address in targets)
    subprocess.run(
        [*cluster.login.enter(Path(__file__).parent), sys.executable, "-B", "-c", code], check=True
    )

    scribble = (
        "dd if=/dev/urandom of=$TERCET_PAGE bs=$(stat -Lc %s $TERCET_PAGE) count=1 conv=notrunc"
    )
    vandal = cluster.bob.submit(
        f"truncate -s 0 $TERCET_PAGE; while :; do {scribble} && echo >> done; sleep 0.05; done",
        "-c 1-2 --malleable -C n1",
    )
    eventually(lambda: len(cluster.bob.read("done")) > 30)
    cluster.alice("resize", solver, 1)
    solver.await_team(1)
    cluster.bob("cancel", vandal)
    vandal.reaches(state="cancelled")

    solver.verifies()
    assert [host.root.json("status")["daemons"] for host in hosts] == daemons


def test_site_keeps_its_hosts_and_drains_across_a_restart(cluster: Cluster) -> None:
    cluster.start(nodes=2)
    cluster.olga("drain", "--reason", "new fans", "n1")
    cluster.head.root.kill("broker", "site")
    cluster.head.root("up")
    cluster.await_state("n1", "drained")
    assert "n1 was drained: by olga: new fans" in cluster.alice("nodes")

    job = cluster.alice.submit("hostname", "-C n1")
    job.reaches(reason="waiting for a drained node to resume")
    cluster.olga("resume", "n1")
    assert job.completes() == "n1\n"


def test_bound_and_advertised_addresses_are_separate(cluster: Cluster) -> None:
    cluster.start(site={"site.listen": "0.0.0.0:7000", "site.advertise": f"{HEAD}:7000"})
    node = cluster.add_host("inner")
    agent = cluster.head.root("enrol", "unknown-to-dns", node.root("keygen").strip())
    assert f'site = "{HEAD}:7000"' in agent
    node.start(
        toml({"node.listen": "eth0", "node.advertise": node.address, "node.tmp": node.tmp}) + agent
    )
    assert cluster.alice("run", "--", "hostname") == "inner\n"
