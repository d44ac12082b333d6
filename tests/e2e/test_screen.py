"""The workbench, driven by its keys."""
import errno
import re
import shlex

import pytest

import support
from live import is_alive, release, source_line
from terminal import FOR_HANG_UP, Terminal, wait_until

REFUSE = [support.BUILD / "tests/workloads/refuse_sampling", errno.EPERM]


@pytest.fixture
def replay():
    """The demo's recording, which is the same in every run."""
    with Terminal([*REFUSE, support.LINESCOPE, "demo"]) as screen:
        screen.wait_for("false sharing", "workload.c")
        yield screen


def first_row(screen):
    return screen.screen().splitlines()[3]


def test_attach_then_enter_shows_who_touches_which_bytes(user):
    source = "tests/workloads/false_atomic.c"
    with user.workload("false_atomic") as target, \
            Terminal(user.words(user.linescope, "-p", target.pid)) as screen:
        screen.wait_for(f"({target.pid})", "live", "timer", "cost ~", "lost 0", "false sharing",
                        "left WWWWWWWW········", "right ········WWWWWWWW·")
        screen.press("Enter")
        screen.wait_for("Detail", "Cum", "Lock",
                        f"left produce {source_line(source, '&counters.produced')}",
                        f"right consume {source_line(source, '&counters.consumed')}")
        screen.press("Escape", "Escape", "Escape")
        screen.wait_for("Verdict", without=["Detail"])
        screen.press("q")
        assert screen.exit_status() == 0 and is_alive(target.pid)


def test_pareto_has_every_column(replay):
    replay.resize(160, 24)
    replay.press("2")
    replay.wait_for("Off▲ Sz Share Cum Rd Wr Lock Thread Function Source Field CPUs Tids Code",
                    "receiver count_received", "sender count_sent", "2 threads take_id")
    replay.press("End", "Enter")
    replay.wait_for("Pareto › Detail", "true sharing", without=["count_sent"])


def test_columns_that_do_not_fit_scroll(replay):
    replay.press("2")
    replay.wait_for("Function", "›", without=["Code"])
    replay.press(*["Right"] * 20)
    replay.wait_for("Off▲", "Code", "Object", without=["›"])
    replay.press(*["Left"] * 20)
    replay.wait_for("Share", "Function", without=["Code"])


def test_selection_follows_its_row_through_sorting(replay):
    replay.press("j")
    replay.wait_selected("next_id")
    replay.press("I")
    replay.wait_for("Time▲")
    assert first_row(replay) == replay.selected() and "next_id" in replay.selected()
    replay.press(">")
    replay.wait_for("Verdict▲")
    assert "false" in first_row(replay) and "next_id" in replay.selected()
    replay.press(">", ">")
    replay.wait_for("Data▲")
    assert "next_id" in first_row(replay)
    replay.press("<", "<", "<")
    replay.wait_for("Time▼")
    assert "stats" in first_row(replay) and "next_id" in replay.selected()


def test_selection_follows_its_row_as_live_shares_change(me):
    with me.workload("true_counter") as first, me.workload("late_threads") as second, \
            Terminal([me.linescope, "-p", f"{first.pid},{second.pid}"]) as screen:
        screen.wait_for("true sharing", "total")
        screen.press("Home")
        first.kill()
        release(second)
        wait_until(lambda: "counters" in first_row(screen), screen.screen)
        assert "total" in screen.selected()


def test_freeze_holds_the_screen_while_recording_goes_on(me):
    with me.workload("late_threads") as target, \
            Terminal([me.linescope, "-p", target.pid]) as screen:
        screen.wait_for("asleep")
        screen.press("Z")
        frozen = screen.wait_for("FROZEN")
        me.record(target, 0.8)
        assert screen.screen() == frozen
        target.kill()
        screen.press("Z")
        screen.wait_for("false sharing", without=["FROZEN"])


@pytest.mark.parametrize("keys, label", [("R", "[since reset]"), ("WWW", "[last 2 s]")])
def test_reset_and_window_leave_out_the_past(me, keys, label):
    with me.workload("true_counter") as past, me.workload("late_threads") as present, \
            Terminal([me.linescope, "-p", f"{past.pid},{present.pid}"]) as screen:
        screen.wait_for("true sharing")
        past.kill()
        past.wait()
        release(present)
        screen.press(*keys)
        screen.wait_for(label, "counters", without=["total"])
        screen.command("time all")
        screen.wait_for("counters", "total", without=[label])


def test_stop_keeps_the_results(me):
    with me.workload("false_atomic") as target, \
            Terminal([me.linescope, "-p", target.pid]) as screen:
        screen.wait_for("false sharing")
        screen.press("S")
        screen.wait_for("stopped", "false sharing")
        assert is_alive(target.pid)


def test_command_output_is_kept_off_the_screen(user):
    script = (r"printf '\033[2J\033[31mred\033[0m\ttab\n1%%\r2%%\n\033]0;title\007\n'; "
              "echo to-stderr >&2; echo to-tty >/dev/tty; cat; exit 3")
    with Terminal(user.words(user.linescope, "--", "sh", "-c", script)) as screen:
        screen.wait_for("exited with 3", "1 Lines", without=["red", "to-stderr", "to-tty"])
        screen.press("o")
        screen.wait_for("red tab 2% ?]0;title? to-stderr", without=["1%", "to-tty"])


def test_quitting_ends_a_launched_command_and_says_so(me):
    with Terminal([me.linescope, "--", me.program("asleep")], width=300) as screen:
        pid = int(re.search(r"asleep \((\d+)\)", screen.wait_for("asleep (")).group(1))
        screen.press("C-c")
        assert screen.exit_status() == 0 and not is_alive(pid)
        screen.wait_for("has been terminated")


def test_picker_attaches_and_takes_one_back(root, own_pids):
    """In a pid namespace, so that only our own workload can be picked."""
    script = (f"{root.program('asleep')} >/dev/null & {root.program('false_atomic')} >/dev/null & "
              f"exec {root.linescope}")
    with Terminal([*own_pids, "sh", "-c", script]) as screen:
        screen.wait_for("Pick a process", "asleep", "%")
        screen.wait_selected("false_atomic")
        screen.press("Enter")
        screen.wait_for("live", "false sharing")
        screen.press("q")
        screen.wait_for("Pick a process")
        screen.press("q")
        assert screen.exit_status() == 0


def test_keys_go_through_named_actions(replay):
    replay.command("bind lines <F5> VIEW-summary")
    replay.command("  BIND  generic x help ")
    replay.command("bind generic ? none")
    replay.wait_for("h help", without=["? help"])
    replay.press("F5")
    replay.wait_for("Recorded machine")
    replay.press("x", "End")
    replay.wait_for("Help", "Verdicts")
    replay.command("view-pareto")
    replay.wait_for("Cum")


def test_colours_go_through_named_styles(replay):
    replay.press("j")
    wait_until(lambda: re.search(r"\x1b\[31m(\x1b\[\d+m)*false", replay.screen(True)), str)
    replay.command("color verdict-false green default")
    wait_until(lambda: re.search(r"\x1b\[32m(\x1b\[\d+m)*false", replay.screen(True)), str)


def test_bad_command_names_its_cause(replay):
    for line, cause in [
            ("frobnicate", "'frobnicate' is not a command"), ("tid x", "not a list of numbers"),
            ("bind generic <Nope> quit", "is not a key"), ("save /no/such/folder/x", "Not saved"),
            ("color bar puce default", "'puce' is not a colour"),
            ("last soon", "not a time above zero")]:
        replay.command(line)
        replay.wait_for(cause, "false sharing")


def test_resize_lays_out_again_even_at_the_prompt(replay):
    replay.press(":", "t", "i")
    replay.resize(50, 20)
    wait_until(lambda: replay.screen().splitlines()[19:] == [":ti"], replay.screen)
    replay.press("Escape")
    replay.resize(200, 50)
    replay.wait_for("Bounces", "Q quit")


def test_plain_ascii_outside_utf8():
    with Terminal([*REFUSE, support.LINESCOPE, "demo"], locale="C") as screen:
        assert screen.wait_for("false sharing", "WWWWWWWW........").isascii()


def test_hang_up_ends_the_program(me):
    with Terminal(f"echo $$ >pid; exec {shlex.quote(str(me.linescope))} demo",
                  cwd=me.home, env=FOR_HANG_UP) as screen:
        screen.wait_for("live")
        screen.hang_up()
    wait_until(lambda: not is_alive(int((me.home / "pid").read_text())), lambda: "still running")


def test_watch_key_concentrates_the_watchpoints(me):
    with Terminal([me.linescope, "--", me.program("false_atomic")]) as screen:
        text = screen.wait_for("false sharing", "1 Lines 2 Pareto 3 Chains", "o Output")
        if "+watch" not in text:
            pytest.skip("watchpoints do not work here")
        address = re.search(r"(0x\w+)  false sharing", text).group(1)
        screen.press("w")
        screen.wait_for(f"watching {address}", f"concentrate on {address}")
        screen.press("w")
        screen.wait_for("by themselves again", without=["watching"])


def test_watch_key_says_why_it_does_nothing(replay):
    replay.press("w")
    replay.wait_for("Watchpoints need a live run")
