"""Writing where it cannot go: a full disk, a closed or stalled pipe, a closed descriptor."""
import os
import resource
import select
import shlex
import signal
import subprocess

import pytest

from perfdata import Recording
from recordings import FIRST, three_lines
from support import LINESCOPE, TIMEOUT, report
from terminal import Terminal, wait_until


def closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    return open(writer, "wb")


def limit_files():
    resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10))


def ignore_closed_pipes():
    signal.signal(signal.SIGPIPE, signal.SIG_IGN)


def test_a_report_into_head_ends_without_a_word(tmp_path):
    three_lines(tmp_path)
    with closed_pipe() as output:
        done = subprocess.run([LINESCOPE, "report"], cwd=tmp_path, stdout=output,
                              stderr=subprocess.PIPE, timeout=TIMEOUT)
    assert (done.returncode, done.stderr) == (-signal.SIGPIPE, b"")


@pytest.mark.parametrize("words", [
    "report", "report --json", "diff perf.data perf.data", "diff --json perf.data perf.data",
    "attrs perf.data", "--print-config"])
def test_output_that_fails_is_an_error(tmp_path, words):
    three_lines(tmp_path)
    for output, limit, cause in [(open("/dev/full", "wb"), None, b"No space left"),
                                 (closed_pipe(), ignore_closed_pipes, b"Broken pipe"),
                                 (open(tmp_path / "out", "wb"), limit_files, b"File too large"),
                                 (closed_pipe(), lambda: os.close(1), b"Bad file descriptor")]:
        with output:
            done = subprocess.run([LINESCOPE, *words.split()], cwd=tmp_path, stdout=output,
                                  stderr=subprocess.PIPE, preexec_fn=limit, timeout=TIMEOUT)
        assert done.returncode == 1 and b"cannot write the output: " + cause in done.stderr


def test_a_report_that_nobody_reads_can_be_terminated(tmp_path):
    made = Recording().process()
    for number in range(100):
        made.fight(0x1000 * (number + 1))
    words = [LINESCOPE, "report", "--json", made.write(tmp_path / "perf.data")]
    with subprocess.Popen(words, stdout=subprocess.PIPE, pipesize=4096) as reporter:
        assert select.select([reporter.stdout], [], [], TIMEOUT)[0]
        reporter.terminate()
        assert reporter.wait(TIMEOUT) == -signal.SIGTERM


def test_a_failed_export_keeps_the_old_file_and_is_told_after_the_screen(tmp_path):
    three_lines(tmp_path)
    (tmp_path / "script").write_text("export! lines.json\nquit\n")
    (tmp_path / "lines.json").write_text("earlier")
    with Terminal(["prlimit", "--fsize=10", LINESCOPE, "perf.data"], cwd=tmp_path) as screen:
        screen.wait_for(FIRST)
        screen.command("source script")
        assert screen.exit_status() == 1
        screen.wait_for("linescope: Not written: lines.json: File too large")
    assert (tmp_path / "lines.json").read_text() == "earlier"
    assert sorted(os.listdir(tmp_path)) == ["lines.json", "perf.data", "script"]


def test_a_failed_save_is_told_after_the_screen(tmp_path):
    three_lines(tmp_path)
    os.mkfifo(tmp_path / "fifo")
    (tmp_path / "script").write_text("save gone/x\nquit\n")
    line = f"cat perf.data | {shlex.quote(str(LINESCOPE))} -"
    with Terminal(line, cwd=tmp_path) as screen:
        screen.wait_for(FIRST)
        for name, answer in [("fifo", "regular file"), ("-", "give the name of a file")]:
            screen.command(f"save {name}")
            screen.wait_for(answer)
        screen.command("source script")
        assert screen.exit_status() == 1
        screen.wait_for("linescope: Not saved", "No such file")


def test_closed_standard_descriptors_stay_out_of_a_recording(me):
    script = 'ls -l /proc/$PPID/fd/[012] >descriptors'
    me.run("record", "sh", "-c", script, preexec_fn=lambda: os.closerange(0, 3))
    assert (me.home / "descriptors").read_text().count("-> /dev/null") == 3
    report(me.home / "perf.data")


def test_under_nohup_a_hang_up_does_not_end_a_recording(me):
    with me.spawn("nohup", me.linescope, "record", "sh", "-c", "read x; exit 7",
                  stderr=subprocess.PIPE) as recorder:
        wait_until((me.home / "perf.data").exists, lambda: "no file")
        recorder.send_signal(signal.SIGHUP)
        recorder.communicate(b"\n", TIMEOUT)
        assert recorder.returncode == 7
