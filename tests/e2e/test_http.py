"""The information system over HTTP: when it listens, whom it answers, and what it withholds."""

import json
import os
import shutil
import signal
import socket
import subprocess
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from xml.etree import ElementTree

import pytest

from grid import Grid, free_port
from harness import BUILD, ROOT, Tercet, await_death, eventually, needs_root, until
from processes import descendants_of, status_of
from solver import Solver
from web import AWKWARD_NAMES, Web

PROMTOOL = shutil.which("promtool") or shutil.which(ROOT / "build/tools/promtool")
DATA = ["/info", "/info/jobs", "/info/jobs/schema", "/metrics", "/page/overview", "/page/job/1"]


def listening() -> list[str]:
    """The TCP addresses of this test's processes."""
    ours = descendants_of(os.getpid())
    lines = subprocess.check_output(["ss", "-Hltnp"], text=True).splitlines()
    return [line.split()[3] for line in lines if any(f"pid={pid}," in line for pid in ours)]


def test_it_is_off_until_configured_and_then_on_loopback(tercet: Tercet) -> None:
    tercet.up("--cpus 1")
    assert listening() == [] and not (tercet.home / "http.token").exists()
    assert "set http.listen" in tercet.error("info", "--url", status=1)

    def reload(settings: str, status: int = 0) -> str:
        file = tercet.write("new.toml", f"local.cpus = 1\n{settings}")
        return (tercet.error if status else tercet)("reload", "--config", file, status=status)

    port = free_port()
    said = reload(f"http.listen = {port}")
    web = Web(tercet)
    assert f"http://127.0.0.1:{port}/" in said and web.details["token"] not in said
    assert listening() == [f"127.0.0.1:{port}"]
    assert (tercet.home / "http.token").stat().st_mode & 0o777 == 0o600

    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "already in use" in reload(f"http.listen = {taken.getsockname()[1]}", status=1)
    assert web.rows("sites", select="state") == [{"state": "up"}]

    (tercet.home / "http.token").unlink()
    tercet("reload")
    web.get("/info", status=401)
    Web(tercet).get("/info")

    reload("")
    assert listening() == []


def test_server_is_revived_and_ends_with_its_broker(tercet: Tercet) -> None:
    web = Web.start(tercet)
    first = web.pid()
    os.kill(first, signal.SIGKILL)
    second = eventually(web.pid, lambda pid: pid != first)
    web.get("/info/jobs")

    tercet.kill("broker")
    await_death(second)
    tercet.up()
    web.get("/info/jobs")
    tercet("down")
    assert listening() == []


def test_taken_port_stops_no_job_and_is_taken_up_once_free(tercet: Tercet) -> None:
    tercet.expected_complaints.append("Cannot listen")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        file = tercet.write("settings.toml", f"http.listen = {taken.getsockname()[1]}")
        assert "already in use" in tercet.error("up", "--config", file, status=1)
        assert "already in use" in tercet.error("info", "--url", status=1)
        tercet.submit("true").completes()
    eventually(lambda: "Serving" in (tercet.home / "log/http.log").read_text())
    tercet.up()
    Web(tercet).get("/info/jobs")


def test_it_tells_nothing_without_the_token_and_changes_nothing_with_it(tercet: Tercet) -> None:
    web = Web.start(tercet)
    job = tercet.occupy("-J confidential")
    token = web.details["token"]

    for path in [*DATA, "/nothing", f"/info/jobs?token={token}"]:
        for shown in None, "Bearer", f"Bearer {token[:-1]}", f"Bearer {token}0", token:
            response, body = web.request(path, headers={"Authorization": shown} if shown else {})
            assert (response.status, list(json.loads(body))) == (401, ["error"])
    response, page = web.request("/", headers={})
    assert response.status == 200 and "confidential" not in page and token not in page
    assert "default-src 'none'" in response.headers["Content-Security-Policy"]

    for path in DATA:
        web.get(path)
        for method in "POST", "PUT", "PATCH", "DELETE", "PROPFIND":
            assert web.request(path, method)[0].status == 405
    assert job["state"] == "running"
    assert all(token not in log.read_text() for log in tercet.home.glob("log/*"))


def test_it_answers_the_same_queries_as_the_command(tercet: Tercet) -> None:
    failing = '[info.providers.broken]\ncommand = "/bin/false"\nfields = { a = "text" }'
    web = Web.start(tercet, failing)
    for name in AWKWARD_NAMES:
        tercet.submit_words("-H", "-J", name, "--", "true")

    asked = tercet.json("info", "jobs", "-s", "id,name", "-w", "id>1", "-w", "id<4", "--sort=-id")
    found = web.rows("jobs", select="id,name", where=["id>1", "id<4"], sort="-id")
    assert found == asked["rows"] and [row["id"] for row in found] == [3, 2]
    assert web.rows("jobs", select="id", where=f"name={AWKWARD_NAMES[1]}") == [{"id": 2}]
    as_typed = web.get("/info/jobs?where=id>=2&where=id<=3&select=id,name&sort=-id")
    assert json.loads(as_typed)["rows"] == found
    assert web.rows("nodes/schema") == tercet.json("info", "nodes", "--schema")["rows"]
    document = ElementTree.fromstring(web.get("/info/jobs", format="xml"))
    assert [each.text for each in document.findall("row/name")] == AWKWARD_NAMES

    assert "no provider" in web.get("/info/jbos", status=404)
    assert "not a condition" in web.get("/info/jobs", status=400, where="id")
    assert "no parameter" in web.get("/info/jobs", status=400, filter="id=1")
    assert "at most" in web.get("/info/jobs", status=400, limit=10_001)
    assert "exited with 1" in web.get("/info/broken", status=503)

    with ExitStack() as idle:
        for _ in range(80):
            idle.enter_context(socket.create_connection(("127.0.0.1", web.port)))
        assert len(web.rows("jobs")) == len(AWKWARD_NAMES)


def test_command_that_hangs_holds_up_no_other_query(tercet: Tercet) -> None:
    script = f"cd {tercet.folder}; echo $$ > pid; {until('go')}; echo '[{{}}]'"
    command = json.dumps(["/bin/sh", "-c", script])
    web = Web.start(
        tercet,
        '[info.providers.quick]\ncommand = ["/bin/echo", "[]"]\nfields.a = "text"\n'
        f'[info.providers.slow]\ncommand = {command}\ntimeout = "10m"\nfields.a = "text"',
    )
    with ThreadPoolExecutor() as pool:
        answer = pool.submit(web.rows, "slow")
        tercet.await_pid("pid")
        assert web.rows("sites", select="state") == [{"state": "up"}]
        assert web.rows("quick") == []
        tercet.submit("true").completes()
        tercet.write("go")
        assert answer.result() == [{"a": None}]


def test_many_clients_at_once_each_get_their_answer(tercet: Tercet) -> None:
    quick = '[info.providers.quick]\ncommand = ["/bin/echo", "[]"]\nfields.a = "text"'
    web = Web.start(tercet, quick)
    tercet.submit("true").completes()
    paths = [*DATA, "/", "/info/quick", "/info/nodes", "/info/jobs?where=submit_time>today"] * 4
    with ThreadPoolExecutor(12) as pool:
        statuses = list(pool.map(lambda path: web.request(path)[0].status, paths))
    assert statuses == [200] * len(paths)


def test_everyday_command_loads_none_of_the_servers_libraries() -> None:
    def libraries(program: str) -> str:
        return subprocess.check_output(["ldd", BUILD / program], text=True)

    for name in "httplib", "pugixml":
        assert name in libraries("lib/tercet/tercet-http") and name not in libraries("bin/tercet")


def test_token_shows_nothing_of_a_jobs_program(tercet: Tercet) -> None:
    web = Web.start(tercet)
    (tercet.folder / "secret-folder").mkdir()
    tercet.write("secret-program", "#!/no/such/shell\n").chmod(0o755)
    failed = tercet.submit_words("--", "./secret-program")
    assert "secret" in failed.reaches(state="failed")["reason"]
    running = tercet.submit("sleep 600 # secret", "-D secret-folder -o secret.out")
    running.reaches(state="running")
    assert "secret" in tercet("info", "jobs", "-s", "arguments")

    # A job is named after its program by default, and names are open to all.
    paths = [f"/info/{row['name']}" for row in tercet.json("info")["rows"]]
    for path in [*paths, *DATA, f"/page/job/{running}"]:
        assert "secret" not in web.get(path).replace('"secret-program"', ""), path
    for condition in "arguments~secret", "workdir~secret", "reason~secret":
        assert web.rows("jobs", where=condition) == []


@needs_root
def test_users_see_what_the_daemons_allow_and_the_server_is_not_root(
    install: Callable[..., Tercet], public: Path
) -> None:
    folder = Path(tempfile.mkdtemp(dir=public))
    folder.chmod(0o755)
    root = install(folder, build=public / "build")
    command = json.dumps(["/bin/sh", "-c", """echo '{"uid":' $(id -u) '}'"""])
    web = Web.start(
        root,
        'access = { users = "all", allow_root = true }\n'
        f'info.providers.who = {{ command = {command}, fields = {{ uid = "integer" }} }}',
    )
    root.submit("true # secret", "-H")
    user = Tercet(
        folder, root.home, root.build, ["setpriv", "--reuid=1", "--regid=1", "--clear-groups"]
    )

    [job] = user.json("info", "jobs")["rows"]
    assert (job["user"], job["arguments"], job["workdir"]) == ("root", None, None)
    assert user.json("info", "who")["rows"] == [{"uid": 1}]
    assert "only the installation's owner" in user.error("info", "--url", status=1)

    [uid] = set(status_of(web.pid())["Uid"].split())
    assert uid != "0" and web.rows("who") == [{"uid": int(uid)}]
    for path in DATA:
        web.get(path)
    root("reload")
    web.get("/metrics")


def test_metrics_cover_a_grid_and_outlast_a_site(install: Callable[..., Tercet]) -> None:
    grid = Grid(install, f"local.sites = 0\nhttp.listen = {free_port()}")
    grid.member("north", cpus=4)
    south = grid.member("south")
    web = Web(grid.broker)
    for name in AWKWARD_NAMES:
        job = grid.broker.submit_words("-J", name, "--site", "north", "--", "sleep", 600)
        job.reaches(state="running")
    grid.broker.submit("true", "-H -a 1-5")

    def by(label: str, metric: str) -> dict[str, float]:
        return {labels[label]: value for labels, value in web.samples(metric)}

    assert by("name", "tercet_job_cores") == dict.fromkeys(AWKWARD_NAMES, 1)
    assert by("state", "tercet_jobs") == {"pending": 0, "held": 5, "running": 4, "suspended": 0}
    assert by("site", "tercet_node_free_cores") == {"north": 0, "south": 2}
    south("down")
    eventually(lambda: by("site", "tercet_site_up"), lambda up: up == {"north": 1, "south": 0})
    assert json.loads(web.get("/page/overview"))["silent"] == ["south"]
    south.up()


@pytest.mark.slow
@pytest.mark.skipif(not PROMTOOL, reason="needs promtool: run tests/e2e/fetch-promtool")
def test_promtool_accepts_every_metric(tercet: Tercet) -> None:
    account = "accounts.climate = { default = true, grants = [{ core_hours = 100 }] }"
    web = Web.start(tercet, f"local.cpus = 8\n{account}")
    solver = Solver.submit(tercet, "-c 1-2 --malleable")
    for name in [*AWKWARD_NAMES, "a\nb\udcff", "計" * 80]:
        tercet.submit_words("-J", name, "--", "sleep", 600).reaches(state="running")
    eventually(lambda: web.samples("tercet_job_efficiency_ratio"))
    eventually(lambda: web.samples("tercet_site_efficiency_ratio"))

    text = web.get("/metrics")
    done = subprocess.run(
        [str(PROMTOOL), "check", "metrics"], input=text.encode(), capture_output=True
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
    manual = (ROOT / "docs/information.md").read_text()
    for line in text.splitlines():
        if line.startswith("# TYPE"):
            name = line.split()[2].split("_", 2)[-1]
            assert f"`{name}`" in manual or f"`tercet_{name}`" in manual, line
    solver.verifies()
