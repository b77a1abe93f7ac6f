"""A job that follows another at once gets its files, and must not be able to tell."""

import os
import random

import pytest

from harness import Tercet, eventually

LOOK = 'echo "$(stat -c %a "$TMPDIR" "$0") $(ls -A "$TMPDIR" "${0%/*}" | grep -c ^[a-z])"\n'
HABITS = [
    "",
    'echo secret >"$TMPDIR/left"',
    'chmod 777 "$TMPDIR"',
    'rmdir "$TMPDIR"',
    'rmdir "$TMPDIR"; ln -s "$PWD" "$TMPDIR"',
    'chmod 500 "$0"',
    'rm "$0"',
    'rm "$0"; ln -s "$PWD/precious" "$0"',
    'ln "$0" "$PWD/saved$TERCET_JOB_ID"',
    'echo "exit 9" >"${0%/*}/beside"',
    "#" + "x" * 5000 + "\ntrue",
]


@pytest.mark.parametrize("seed", [1, 2])
def test_each_of_a_stream_of_jobs_starts_afresh(tercet: Tercet, seed: int) -> None:
    (tmp := tercet.folder / "tmp").mkdir()
    tercet.up("--cpus 1", {"node.tmp": str(tmp)})
    tercet.write("precious", "kept")
    habits = 2 * HABITS + 8 * [""]
    random.Random(seed).shuffle(habits)

    blocker = tercet.occupy()
    scripts = [f"#!/bin/sh\n{LOOK}{habit}\n" for habit in habits]
    jobs = [tercet.submit_words(tercet.write("job.sh", script)) for script in scripts]
    tercet("cancel", blocker)
    tercet("wait", *jobs)

    for job, script in zip(jobs, scripts):
        assert job.output().split() == ["700", "700", "1"]
        assert "saved" not in script or tercet.read(f"saved{job}") == script
    assert tercet.read("precious") == "kept"
    assert not list(tmp.iterdir())
    eventually(
        lambda: [*tercet.home.glob("state/*/spare-*"), *tercet.home.glob("state/*/shepherd-*/*")],
        lambda files: not files,
    )


def test_a_jobs_umask_does_not_reach_the_next_ones_folders(tercet: Tercet) -> None:
    tercet.up("--cpus 1")
    usual = os.umask(0o177)
    try:
        first = tercet.submit_words("-H", "-o", "/dev/null", "--", "true")
    finally:
        os.umask(usual)
    script = tercet.write("job.sh", '#!/bin/sh\nstat -c %a "$TMPDIR" "${0%/*}"\n')
    second = tercet.submit_words("-d", f"afterok:{first}", script)
    tercet("release", first)
    assert second.completes().split() == ["700", "700"]


def test_a_job_leads_a_session_with_default_signals_and_three_descriptors(tercet: Tercet) -> None:
    tercet.up()
    status = tercet.submit_words("--", "cat", "/proc/self/status").completes()
    fields = {key: value.strip() for key, value in (x.split(":", 1) for x in status.splitlines())}
    assert fields["NSsid"] == fields["NSpgid"] == fields["NSpid"]
    assert (int(fields["SigBlk"], 16), int(fields["SigIgn"], 16) & 0x7FFFFFFF) == (0, 0)
    listing = tercet.submit_words("--", "ls", "/proc/self/fd").completes()
    assert listing.split() == ["0", "1", "2", "3"]  # The last is of the listing itself.
