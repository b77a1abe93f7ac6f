"""Job arrays: one submission, and a job for each index."""

import pytest

from harness import Tercet, until
from processes import status_of


@pytest.fixture(autouse=True)
def running(tercet: Tercet) -> None:
    tercet.up("--cpus 4")


@pytest.mark.parametrize(
    "spec, indices", [("0-3", [0, 1, 2, 3]), ("1,5,9-10", [1, 5, 9, 10]), ("2-9:3", [2, 5, 8])]
)
def test_each_index_runs_once_under_consecutive_ids(
    tercet: Tercet, spec: str, indices: list[int]
) -> None:
    array = tercet.submit("echo $TERCET_ARRAY_ID $TERCET_ARRAY_INDEX $TERCET_JOB_ID", f"-a {spec}")
    tercet("wait", array)

    expected = [(array.id, index, id) for id, index in enumerate(indices, start=array.id)]
    jobs = tercet.json("jobs", "--all")
    assert [(job["array_id"], job["array_index"], job["id"]) for job in jobs] == expected
    logs = tercet.json("logs", array)
    assert [tuple(map(int, log["text"].split())) for log in logs] == expected


def test_one_task_is_named_by_id_and_index(tercet: Tercet) -> None:
    array = tercet.submit("echo $TERCET_ARRAY_INDEX; [ $TERCET_ARRAY_INDEX != 13 ]", "-H -a 10-14")
    tercet("cancel", array.task(11))
    tercet("release", array.task(12))
    tercet("wait", array.task(12))
    assert tercet("logs", array.task(12)) == "12\n"
    assert [job["array_index"] for job in tercet.json("jobs")] == [10, 13, 14]

    tercet("release", array)
    error = tercet.error("wait", array, status=1)
    assert f"{array}_11 cancelled" in error and f"{array}_13 failed" in error
    assert "15" in tercet.error("show", array.task(15), status=2)


def test_throttle_bounds_the_running_tasks_and_blocks_nobody_else(tercet: Tercet) -> None:
    array = tercet.submit(until("go-$TERCET_ARRAY_INDEX"), "-a 0-3%2")

    def states_once_running(index: int) -> list[str]:
        array.task(index).reaches(state="running")
        tercet.submit("true").completes()
        return [job["state"] for job in tercet.json("jobs", array)]

    assert states_once_running(1) == ["running", "running", "pending", "pending"]
    assert array.task(2)["reason"] == "its array runs 2 at a time"
    tercet.write("go-0")
    assert states_once_running(2) == ["completed", "running", "running", "pending"]


def test_million_tasks_are_held_and_cancelled_without_being_expanded(tercet: Tercet) -> None:
    def peak_megabytes() -> int:
        return sum(int(status_of(pid)["VmHWM"].split()[0]) for pid in daemons) // 1024

    daemons = tercet.daemons().values()
    tercet.occupy("-c 4")
    before = peak_megabytes()
    array = tercet.submit("true", "-a 1-1000000")

    tercet("hold", array)
    tercet("cancel", array.task(500_000))
    states = array["array_states"]
    assert (states["held"], states["cancelled"]) == (999_999, 1)
    assert len(tercet("jobs").splitlines()) == 4

    tercet("cancel", array)
    assert tercet.json("wait", array, status=1)["states"]["cancelled"] == 1_000_000
    assert tercet.submit("true").id == array.id + 1_000_000
    assert peak_megabytes() - before < 50


def test_output_patterns_name_each_tasks_file(tercet: Tercet) -> None:
    array = tercet.submit("echo $TERCET_ARRAY_INDEX", "-J scan -a 7,8 -o %x/%A_%3a-%j-%N-%u-%%")
    tercet("wait", array)

    user = array["user"]
    files = {path.name: path.read_text() for path in (tercet.folder / "scan").iterdir()}
    assert files == {f"1_007-1-n01-{user}-%": "7\n", f"1_008-2-n01-{user}-%": "8\n"}


def test_tasks_that_share_an_output_file_all_appear_in_it(tercet: Tercet) -> None:
    array = tercet.submit("echo $TERCET_ARRAY_INDEX", "-a 1-3%1 -o all.out")
    tercet("wait", array)
    assert tercet.read("all.out").split() == ["1", "2", "3"]


def test_large_array_runs_under_a_low_file_limit(tercet: Tercet) -> None:
    tercet("down")
    tercet.wrapper = ["prlimit", "--nofile=64"]
    tercet.up()

    tercet("wait", tercet.submit("echo $TERCET_ARRAY_INDEX >>ledger", "-a 1-300 -o /dev/null"))
    assert sorted(map(int, tercet.read("ledger").split())) == list(range(1, 301))
