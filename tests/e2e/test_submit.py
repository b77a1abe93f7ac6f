"""What is submitted arrives intact: the script, its options, its arguments and its environment."""

import hashlib
import os
import re
import stat

import pytest

from harness import Job, Tercet


@pytest.fixture(autouse=True)
def running(tercet: Tercet) -> None:
    tercet.up("--cpus 4")


def parse_environment(text: str) -> dict[str, str]:
    """Read the output of `env -0`."""
    return dict(entry.split("=", 1) for entry in text.split("\0") if entry)


def test_id_is_printed_alone_and_names_the_output(tercet: Tercet) -> None:
    assert tercet("submit", "--", "sh", "-c", "echo job $TERCET_JOB_ID; echo oops >&2") == "1\n"
    tercet("wait", 1)
    assert tercet.read("tercet-1.out") == "job 1\noops\n"


def test_command_line_wins_over_the_script(tercet: Tercet) -> None:
    tercet.write("job.sh", "#!/bin/sh\n#TERCET -J inner -n 2 -c 1-2\n#TERCET --time=5\ntrue\n")
    job = tercet.json("submit", "--dry-run", "-J", "outer", "job.sh")

    assert (job["name"], job["tasks"], job["time_limit"]) == ("outer", 2, 300)
    assert (job["cpus_per_task_min"], job["cpus_per_task_max"]) == (1, 2)
    assert tercet.json("jobs", "--all") == []


def test_script_is_copied_when_submitted(tercet: Tercet) -> None:
    script = tercet.write("job.sh", '#!/bin/sh\nprintf "[%s]" "$@"\n')
    job = tercet.submit_words("-H", "job.sh", "two words", "", "-c", "$HOME\n")
    script.unlink()
    tercet("release", job)
    assert job.completes() == "[two words][][-c][$HOME\n]"


def test_script_comes_from_standard_input(tercet: Tercet) -> None:
    job = Job(tercet, tercet("submit", "-", stdin="echo piped\n").strip())
    assert job.completes() == "piped\n"


@pytest.mark.parametrize(
    "text",
    [
        "#!/bin/sh\r\n#TERCET -J odd\r\necho fine\r\n",
        "\ufeff#!/bin/sh\n#TERCET -J odd\necho fine\n",
        "\ufeff#TERCET -J odd\r\necho fine",
        "#TERCET -J odd\n[[ -n bash ]] && echo fine\n",
        "#!/usr/bin/env python3\n#TERCET -J odd\nprint('fine')\n",
    ],
    ids=["CRLF", "BOM", "both", "no shebang", "Python"],
)
def test_script_runs_however_it_was_saved(tercet: Tercet, text: str) -> None:
    job = tercet.submit_words(tercet.write("job", text))
    assert (job.completes(), job["name"]) == ("fine\n", "odd")


def test_script_of_ten_megabytes_arrives_whole(tercet: Tercet) -> None:
    data = "".join(f"{line:099}\n" for line in range(100_000))
    script = tercet.write("job.sh", f"#!/bin/sh\nsha256sum <<'END'\n{data}END\n")

    digest = tercet.submit_words(script).completes().split()[0]
    assert digest == hashlib.sha256(data.encode()).hexdigest()


def test_missing_output_folders_are_created(tercet: Tercet) -> None:
    job = tercet.submit("echo out; echo err >&2", "-o logs/new/%j.out -e errors/%j.err")
    job.completes()

    assert tercet.read(f"logs/new/{job}.out") == tercet("logs", job) == "out\n"
    assert tercet.read(f"errors/{job}.err") == tercet("logs", "-e", job) == "err\n"


def test_job_runs_in_its_folder_with_its_owners_umask(tercet: Tercet) -> None:
    folder = tercet.folder / "other folder"
    folder.mkdir()
    tercet.wrapper = ["sh", "-c", 'umask 027; exec "$@"', "sh"]
    job = tercet.submit("pwd; umask", "-D 'other folder'")

    assert job.completes() == f"{folder}\n0027\n"
    assert stat.S_IMODE((folder / f"tercet-{job}.out").stat().st_mode) == 0o640


def test_environment_arrives_byte_for_byte(tercet: Tercet) -> None:
    awkward = {
        "LINES_AND_MORE": "one\ntwo\r\n",
        "NOT_UTF8": os.fsdecode(b"\xff\xfe caf\xe9"),
        "PUNCTUATION": "a,b=c\\d 'e' \"f\" $g",
        "EMPTY": "",
        "LARGE": "x" * 100_000,
        "BASH_FUNC_module%%": "() {  echo loaded\n}",
    }
    tercet.environment |= awkward

    received = parse_environment(tercet.submit_words("--", "env", "-0").completes())
    assert {name: received.get(name) for name in awkward} == awkward


@pytest.mark.parametrize(
    "export, expected",
    [("ALL", "1 2 -"), ("NONE", "- - -"), ("A,C=3", "1 - 3"), ("ALL,B=5", "1 5 -")],
)
def test_export_chooses_the_variables(tercet: Tercet, export: str, expected: str) -> None:
    tercet.environment |= {"A": "1", "B": "2"}
    job = tercet.submit("echo ${A:--} ${B:--} ${C:--}", f"--export {export}")
    assert job.completes() == expected + "\n"


def test_thread_count_follows_the_cores_not_the_submitters_shell(tercet: Tercet) -> None:
    tercet.environment["OMP_NUM_THREADS"] = "64"
    assert tercet.submit("echo $OMP_NUM_THREADS", "-n 2 -c 2").completes() == "2\n"


@pytest.mark.parametrize("launcher", ["", "mpirun -np 1"], ids=["shell", "rank"])
def test_job_submitted_from_a_job_inherits_nothing_injected(tercet: Tercet, launcher: str) -> None:
    # Libraries that mpirun loads set these if they are unset.
    tercet.environment |= {"HFI_NO_BACKTRACE": "1", "IPATH_NO_BACKTRACE": "1"}
    # Without the hooks, so that any trace of them must have come from the outer job.
    submit = "tercet submit --no-hooks -- env -0"
    outer = tercet.submit(f"{launcher} {submit}", "-J outer -a 7 -n 2 -c 2 --malleable")
    inner = Job(tercet, outer.completes().strip())
    direct = tercet.submit_words(*submit.split()[2:])

    # Each has its own TMPDIR and its own shepherd.
    texts = (re.sub(r"/tercet-\d+-\w+|/proc/\d+", "", job.completes()) for job in (inner, direct))
    inherited, expected = map(parse_environment, texts)
    assert inherited == expected | {"TERCET_JOB_ID": inner.name}


def test_job_submitted_from_a_rank_starts_its_own_mpi_world(tercet: Tercet) -> None:
    outer = tercet.submit("mpirun tercet submit -n 3 -- mpirun multizone --steps 2")
    output = Job(tercet, outer.completes().strip()).completes()
    assert "ranks=3" in output and "verification: passed" in output


def test_script_that_tidies_its_own_folder_harms_no_other_job(tercet: Tercet) -> None:
    other = tercet.occupy()
    script = tercet.write("tidy.sh", 'cd "$(dirname "$0")" && ls && rm -f ./*\n')
    assert tercet.submit_words(script).completes() == "script\n"

    tercet("cancel", other)
    other.reaches(state="cancelled")


def test_script_finds_nothing_of_an_earlier_job_beside_it(tercet: Tercet) -> None:
    script = tercet.write("litter.sh", 'cd "$(dirname "$0")" && ls && mkdir -p left/over\n')
    assert [tercet.submit_words(script).completes() for _ in range(3)] == ["script\n"] * 3
    assert len(list(tercet.home.glob("state/node-*/*/left/over"))) == 3


def test_job_is_not_lost_with_its_claim(tercet: Tercet) -> None:
    job = tercet.occupy()
    [claim] = tercet.home.glob("state/node-*/*.claim")
    claim.unlink()

    tercet("cancel", job)
    job.reaches(state="cancelled", signal=15)


def test_limits_are_the_submitters(tercet: Tercet) -> None:
    show = "ulimit -Ss; ulimit -Sn"
    usual = tercet.submit(show).completes()
    tercet.wrapper = ["sh", "-c", 'ulimit -Ss 4000 && ulimit -Sn 200 && exec "$@"', "sh"]
    assert tercet.submit(show).completes() == "4000\n200\n"
    tercet.wrapper = []
    assert tercet.submit(show).completes() == usual
