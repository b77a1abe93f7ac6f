"""The load generator's emulated nodes, and listings of more jobs than one reply holds."""

import json
import socket
import subprocess

from harness import Tercet, eventually, finish


def up_with_nodes(tercet: Tercet, count: int) -> "subprocess.Popen[str]":
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    tercet("keygen")
    tercet.up(settings={"site.listen": f"127.0.0.1:{port}"})
    nodes = tercet.load("nodes", "e", count, 32)
    assert nodes.stdout and nodes.stdout.readline() == "joined\n"
    eventually(lambda: sum(node["state"] == "up" for node in tercet.json("nodes")) == count)
    return nodes


def test_emulated_nodes_take_a_mixed_load_and_keep_their_links(tercet: Tercet) -> None:
    nodes = up_with_nodes(tercet, 40)
    tercet("wait", tercet.submit_words("-N", 40, "-n", 80, "--", "sleep", 0))
    finish(tercet.load("submit", "--count=300", "--mixed", "--", "sleep"))
    eventually(lambda: sum(bool(node["jobs"]) for node in tercet.json("nodes")) > 30)
    tercet("cancel", *(job["id"] for job in tercet.json("jobs")))
    eventually(lambda: tercet.json("jobs") == [])

    nodes.terminate()
    score = json.loads(finish(nodes)[0])
    assert (score["joined"], score["links_lost"]) == (40, 0)
    assert score["parts_started"] > 70


def test_more_nodes_than_a_turn_takes_in_rejoin_a_site_with_a_queue(tercet: Tercet) -> None:
    nodes = up_with_nodes(tercet, 300)
    array = tercet.submit_words("-a", "1-1000", "--exclusive", "--", "sleep", 3600)

    def running() -> set[int]:
        return {job["id"] for job in tercet.json("jobs") if job["state"] == "running"}

    eventually(lambda: len(running()) == 300)
    before = running()
    tercet.kill("site")
    tercet.up()
    eventually(lambda: all(node["state"] == "up" for node in tercet.json("nodes")))
    assert running() == before
    tercet("cancel", array)
    eventually(lambda: tercet.json("jobs") == [])
    nodes.terminate()
    finish(nodes)


def test_long_listing_has_the_rows_of_the_jobs_named_one_by_one(tercet: Tercet) -> None:
    tercet.up("--cpus 1")
    first = tercet.occupy()
    finish(tercet.load("submit", "--count=2100", "-J", "many", "--", "true"))
    for options in "-H", "-a 1-3", f"-d afterok:{first}", "--begin now+1hour", "-J 'a\tb'":
        last = tercet.submit("true", options)

    def rows(*words: object) -> list[list[str]]:
        return [line.split() for line in tercet("jobs", *words).splitlines()[2:]]

    ids = [job["id"] for job in tercet.json("jobs") if job["array_index"] in (None, 1)]
    assert ids[-1] == last.id
    listed = rows()
    assert len(listed) == 2105
    assert listed[-8:] == rows(first, *ids[-8:])
