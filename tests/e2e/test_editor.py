"""Lending the terminal to $VISUAL or $EDITOR."""
import subprocess

import pytest

from perfdata import Recording
from recordings import workbench
from support import LINESCOPE
from terminal import Terminal

BASE = 0x7f0000000000
NAME = "+!touch x; $(touch y) `z`.c"
EDITOR = """#!/usr/bin/env python3
import signal, sys
signal.signal(signal.SIGINT, lambda *_: print("interrupted"))
print(sys.argv[1:], "blocked:", len(signal.pthread_sigmask(signal.SIG_BLOCK, [])))
sys.exit(int(input()))
"""


@pytest.fixture
def recording(tmp_path):
    """Its one function is on line 3 of a file whose name a shell or an editor could run."""
    (tmp_path / NAME).write_text("long counter;\n\nvoid count(void) { counter++; }\n")
    (tmp_path / "my editor").write_text(EDITOR)
    (tmp_path / "my editor").chmod(0o755)
    subprocess.run(["cc", "-g", "-O1", "-shared", "-fPIC", "-nostdlib", NAME, "-o", "count.so"],
                   cwd=tmp_path, check=True)
    listing = subprocess.check_output(["nm", tmp_path / "count.so"], text=True)
    address = next(int(line.split()[0], 16) for line in listing.splitlines() if " T count" in line)
    made = Recording().process()
    made.mmap(100, BASE, 1 << 16, tmp_path / "count.so", code=True)
    return made.fight(ips=[BASE + address] * 2).write(tmp_path / "perf.data")


def test_arguments_signals_and_keys(recording, tmp_path):
    env = {"VISUAL": "", "EDITOR": "'./my editor'  -w $HOME"}
    with workbench(recording, env=env, width=200) as screen:
        screen.wait_for("count()")
        screen.press("e")
        screen.wait_for(f"['-w', '$HOME', '+3', '{tmp_path / NAME}'] blocked: 0")
        assert screen.state("alternate_on", "mouse_any_flag", "cursor_flag") == "0 0 1"
        screen.press("C-c")
        screen.wait_for("interrupted")
        screen.resize(90, 30)
        screen.type("4\r")
        assert "exited with 4" in screen.wait_for("Verdict", "exited with 4").splitlines()[29]
        screen.press("F1")
        screen.wait_for("› Help")
        assert screen.state("alternate_on", "mouse_any_flag", "cursor_flag") == "1 1 0"
    assert not (tmp_path / "x").exists() and not (tmp_path / "y").exists()


def test_ctrl_z_in_the_editor_stops_both(recording, tmp_path):
    with Terminal("sh -i", cwd=tmp_path, env={"VISUAL": "'./my editor'", "ENV": ""}) as screen:
        screen.type(f"{LINESCOPE} - <perf.data\r")
        screen.wait_for("count()")
        screen.press("e")
        screen.wait_for("blocked")
        screen.press("C-z")
        screen.wait_for("Stopped")
        screen.type("fg\r5\r")
        screen.wait_for("Verdict", "exited with 5")


@pytest.mark.parametrize("editor, message", [
    ("no-such-editor -w", "Cannot run the editor no-such-editor: it is not found"),
    ("'vi", "$VISUAL: the quote in 'vi is not closed")])
def test_an_editor_that_cannot_run(recording, editor, message):
    with workbench(recording, env={"VISUAL": editor, "EDITOR": "true"}) as screen:
        screen.wait_for("count()")
        screen.press("e")
        screen.wait_for(message, "Verdict")
