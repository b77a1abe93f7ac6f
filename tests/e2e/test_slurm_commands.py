"""Tercet's sbatch, qsub, squeue, sacct, sinfo, scancel and scontrol."""

import re
from collections.abc import Callable

import pytest

from compat import Compat
from harness import LINGER, Job, Tercet, eventually, until
from slurm import Slurm


@pytest.fixture
def ours(tercet: Tercet) -> Compat:
    tercet.up("--nodes 2 --cpus 2")
    return Compat(tercet)


def variables_in(job: Job) -> dict[str, str]:
    return dict(line.split("=", 1) for line in job.completes().splitlines() if "=" in line)


def test_a_job_is_told_of_itself_as_by_slurm(ours: Compat) -> None:
    job = ours.submit("env", "-J 'a b' -N 2 -n 3 --mem-per-cpu=10M -a 4-8:4")
    told = variables_in(job.task(8))
    expected = {
        "JOB_ID": "2",
        "JOB_NAME": "a b",
        "ARRAY_JOB_ID": "1",
        "ARRAY_TASK_ID": "8",
        "ARRAY_TASK_COUNT": "2",
        "ARRAY_TASK_STEP": "4",
        "JOB_NODELIST": "n[01-02]",
        "TASKS_PER_NODE": "2,1",
        "CPUS_ON_NODE": "2",
        "CPUS_PER_TASK": "1",
        "MEM_PER_CPU": "10",
        "SUBMIT_DIR": str(ours.tercet.folder),
    }
    assert {name: told.get("SLURM_" + name) for name in expected} == expected
    assert job.task(8).fields("memory_mb", "output") == (20, f"{ours.tercet.folder}/slurm-1_8.out")

    plain = variables_in(ours.tercet.submit("env"))
    assert plain["PATH"].startswith(ours.folder + ":") and "SLURM_JOB_ID" not in plain


def test_sbatchs_own_options(ours: Compat) -> None:
    ours.tercet.write("in", "new\n")
    ours.tercet.write("out", "old\n")
    words = ["-W", "-i", "in", "-o", "out", "--open-mode=append", "-x", "n01"]
    said = ours("sbatch", *words, "--wrap", "cat; echo $SLURMD_NODENAME; exit 3", status=3)
    assert (said, ours.tercet.read("out")) == ("Submitted batch job 1\n", "old\nnew\nn02\n")
    assert "would be taken" in ours.errors("sbatch", "--test-only", "--wrap", "true")
    assert "all cores" in ours.errors("sbatch", "--test-only", "--exclusive", "--wrap", "true")
    assert "--nice has no effect" in ours.errors("sbatch", "-H", "--nice=5", "--wrap", "true")
    assert "container" in ours.errors("sbatch", "--container=x", "--wrap", "true", status=255)
    assert len(ours.tercet.json("jobs", "--all")) == 2


def test_a_site_with_queues_refuses_another_centres(tercet: Tercet) -> None:
    tercet("up", "--config", tercet.write("site.toml", "[queues.batch]\n"))
    ours = Compat(tercet)
    assert "stdin:1: There is no queue" in ours.errors("sbatch", stdin="#SBATCH -p x\n:", status=1)
    assert ours("sinfo", "-ho", "%P") == "batch*\n"


def test_qsub(ours: Compat) -> None:
    (ours.tercet.folder / "logs").mkdir()
    (home := ours.tercet.folder / "house").mkdir()
    ours.tercet.environment["HOME"] = str(home)
    del ours.tercet.environment["OMPI_MCA_btl"]
    script = "#PBS -N old -l nodes=2:ppn=2,pmem=200mb -l walltime=90\n#PBS -o logs -v A=1\n"
    script += "echo $PWD $PBS_O_WORKDIR $A$B $(cat $PBS_NODEFILE); echo oops >&2\n"
    script += "mpirun -machinefile $PBS_NODEFILE printenv TERCET_NODE | sort | xargs"
    first = Job(ours.tercet, ours("qsub", "-h", "-N", "new", "-v", "B=2", stdin=script).strip())
    assert first.fields("name", "nodes", "tasks", "memory_mb", "time_limit") == (
        "new",
        2,
        4,
        400,
        90,
    )
    script = "#PBS -J 1-2 -j oe -o $PBS_JOBNAME.^array_index^\n#PBS -l select=4:ncpus=1\n"
    after = ["-W", f"depend=afterok:{first}.server"]
    second = ours("qsub", *after, stdin=script + "echo $PBS_ARRAY_INDEX >&2").strip()
    ours("scontrol", "release", first)
    ours.tercet("wait", second)
    nodes = "n01 n01 n02 n02"
    assert ours.tercet.read("logs/new.o1") == f"{home} {ours.tercet.folder} 12 {nodes}\n{nodes}\n"
    assert (ours.tercet.read("new.e1"), ours.tercet.read("STDIN.2")) == ("oops\n", "2\n")


def test_chunks_share_a_node_if_they_must(tercet: Tercet) -> None:
    tercet.up("--cpus 4")
    ours = Compat(tercet)
    select = ["-h", "-l", "select=2:ncpus=2:mem=100mb"]
    job = Job(tercet, ours("qsub", *select, stdin=":").strip())
    assert job.fields("nodes", "tasks", "cpus_per_task_max", "memory_mb") == (1, 2, 2, 200)
    assert "2 nodes" in ours.errors("qsub", *select, "-l", "place=scatter", stdin=":", status=1)


def test_following_and_changing_jobs(ours: Compat) -> None:
    running = ours.submit(f"echo ${{SLURM_RESTART_COUNT-0}}; exec {LINGER}", "-J first -n 2")
    array = ours.submit("true", f"-J tasks -a 0-5%2 -d afterok:{running}")
    running.reaches(state="running")

    def queue(*words: object) -> list[str]:
        return ours("squeue", "-ho", "%i %t %R", *words).splitlines()

    assert queue() == ["2_[0-5%2] PD (Dependency)", "1 R n01"]
    assert queue("-t", "running") == queue("-n", "first") == queue("-w", "n01") == ["1 R n01"]
    assert queue("-r", "-j", "2_[1,3]") == ["2_1 PD (Dependency)", "2_3 PD (Dependency)"]
    assert "Invalid job id" in ours.errors("squeue", "-j", 99, status=1)
    assert ours("sinfo", "-h", "-o", "%N %t %C").split("\n")[:2] == [
        "n01 alloc 2/0/0/2",
        "n02 idle 0/2/0/2",
    ]

    ours("scontrol", "update", f"JobId={array}", "TimeLimit=1:30", "Name=renamed")
    assert array.fields("time_limit", "name") == (120, "renamed")
    assert "cannot be updated" in ours.errors(
        "scontrol", "update", "job", array, "Nice=1", status=1
    )
    ours("scontrol", "requeue", running)
    eventually(lambda: running.output() == "0\n1\n")
    ours("scontrol", "update", "NodeName=n02", "State=DRAIN", "Reason=fan")
    assert "State=IDLE+DRAIN" in ours("scontrol", "show", "node", "n02")
    assert ours("sinfo", "-Rh").split()[-2:] == ["fan", "n02"]

    ours("scancel", f"{array}_[4-5]")
    assert queue("-j", array) == ["2_[0-3%2] PD (Dependency)"]
    ours("scancel", "--me", "-t", "PENDING")
    assert queue() == ["1 R " + running["node_list"][0]]
    ours("scancel", "-n", "first")
    eventually(lambda: queue() == [])
    assert ours("sacct", "-XnP", "-o", "state", "-j", running).startswith("CANCELLED by ")


def test_an_unset_variable_cancels_nothing(ours: Compat) -> None:
    job = ours.submit(":", "-H")
    for words in ("--me", ""), ("--me", ","), ("-t", "PD", "-u", ""), ("--me", "--account="):
        assert ours.errors("scancel", *words, status=1)
    assert job["state"] == "held"


def test_all_fields_and_a_step_beside_a_job(ours: Compat) -> None:
    first, second = (ours.submit("srun true") for _ in range(2))
    first.completes(), second.completes()
    listed = ours("sacct", "-nP", "-o", "jobid", "-j", f"{first}.0,{second}")
    assert listed.split() == ["1.0", "2", "2.batch", "2.0"]
    assert {"JobID", "State"} < set(ours("sacct", "-P", "-o", "ALL").splitlines()[0].split("|"))
    for command in "squeue", "sinfo":
        assert "PARTITION" in ours(command, "-o", "%all").splitlines()[0].split("|")


def test_host_lists_need_no_daemon(tercet: Tercet) -> None:
    ours = Compat(tercet)
    assert ours("scontrol", "show", "hostnames", "a[08-10],b").split() == ["a08", "a09", "a10", "b"]
    assert ours("scontrol", "show", "hostlist", "a08,a09,a11,b") == "a[08-09,11],b\n"
    assert "tercet up" in ours.errors("squeue", status=1)


QUERIES = [
    "squeue",
    "squeue -l -h -t PD",
    "squeue -r -o %.6i|%A|%F|%K|%9T|%l|%m|%C|%D|%E|%r -t PD -n held",
    "squeue -O JobID,Name:.10,StateCompact:4,NumTasks:|,TimeLimit",
    "sinfo",
    "sinfo -s",
    "sinfo -N",
    "sinfo -o %P|%c|%C|%T|%D",
    "scontrol show hostnames a[1-2]b[08-10],c",
    "scontrol show hostlist a9,a10,a12,b01,b02,c",
]


@pytest.mark.slow
def test_listings_are_those_of_a_real_slurm(slurm: Slurm) -> None:
    slurm.start(cores=2)
    tercet = slurm.install()
    tercet.up("--cpus 2")

    def listings(run: Callable[..., str]) -> list[str]:
        common = ["--mem=100M", "-o", "/dev/null", "--wrap"]
        run("sbatch", "-J", "running", "-t", "5", *common, until("never"))
        eventually(lambda: run("squeue", "-ho", "%t") == "R\n")
        run("sbatch", "-H", "-J", "held", "-t", "1-2", "-n", "2", *common, "true")
        run("sbatch", "-H", "-J", "a-long-name", "-t", "90", "-a", "1-3%2", *common, "true")
        texts = [run(*query.split()) for query in QUERIES]
        # Neither is quick enough for the time to be the same, and the nodes' names differ.
        texts = [re.sub(r"0:\d\d( +1 )", r"0:00\1", text) for text in texts]
        return [re.sub(r"peer1(?= )", "n01  ", text).replace("peer1", "n01") for text in texts]

    for query, theirs, ours in zip(QUERIES, listings(slurm), listings(Compat(tercet))):
        assert sorted(ours.split("\n")) == sorted(theirs.split("\n")), query
