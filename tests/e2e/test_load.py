"""The load generator's emulated nodes, and listings of more jobs than one reply holds."""

import json
import socket

from harness import Tercet, eventually, finish


def test_emulated_nodes_take_a_mixed_load_and_keep_their_links(tercet: Tercet) -> None:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    tercet("keygen")
    tercet.up(settings={"site.listen": f"127.0.0.1:{port}"})
    nodes = tercet.load("nodes", "e", 40, 32)
    assert nodes.stdout and nodes.stdout.readline() == "joined\n"
    eventually(lambda: sum(node["state"] == "up" for node in tercet.json("nodes")) == 40)

    tercet("wait", tercet.submit_words("-N", 40, "-n", 80, "--", "sleep", 0))
    finish(tercet.load("submit", "--count=300", "--mixed", "--", "sleep"))
    eventually(lambda: sum(bool(node["jobs"]) for node in tercet.json("nodes")) > 30)
    tercet("cancel", *(job["id"] for job in tercet.json("jobs")))
    eventually(lambda: tercet.json("jobs") == [])

    nodes.terminate()
    score = json.loads(finish(nodes)[0])
    assert (score["joined"], score["links_lost"]) == (40, 0)
    assert score["parts_started"] > 70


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
