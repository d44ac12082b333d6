"""What a live run costs its target, and how soon the screen answers."""
import contextlib
import fcntl
import os
import pty
import select
import statistics
import struct
import termios
import time
from pathlib import Path

import support
from interference import progress
from live import NOBODY, User

PAIRS = 11
WINDOW = 2.0
MODES = {"compute": "computing", "switch": "{:,.0f} switches/s", "contend": "watched words",
         "read": "watched read() buffer"}


class Workbench:
    """linescope on a bare terminal, so that no tmux stands between a key and its answer."""

    def __init__(self, stack, user, pid, *flags):
        self.terminal, inner = pty.openpty()
        stack.callback(os.close, self.terminal)
        fcntl.ioctl(inner, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
        self.started = time.monotonic()
        self.process = stack.enter_context(user.spawn(
            user.linescope, "-p", pid, *flags, stdin=inner, stdout=inner,
            env={"TERM": "xterm", "LC_ALL": "C.UTF-8"}))
        os.close(inner)

    def read_until(self, text, seconds):
        """True if the text came in time. None never comes."""
        seen, deadline = b"", time.monotonic() + seconds
        while select.select([self.terminal], [], [], max(deadline - time.monotonic(), 0))[0]:
            seen += os.read(self.terminal, 65536)
            if text and text in seen:
                return True
        return False

    def cpu_seconds(self):
        return sum(int(path.read_text().split()[0])
                   for path in Path(f"/proc/{self.process.pid}/task").glob("*/schedstat")) / 1e9


@contextlib.contextmanager
def attached(user, pid):
    with contextlib.ExitStack() as stack:
        yield Workbench(stack, user, pid)


def rate_during(counters, wait):
    def units():
        return progress(counters), time.monotonic()
    before, start = units()
    wait()
    after, end = units()
    return (after - before) / (end - start)


def measure_loss(results, user, who, mode):
    counters = user.home / "counters"
    user.program("progress", support.BUILD / "tests/bench")
    losses = []
    with user.workload("progress", mode, counters) as target:
        alone = rate_during(counters, lambda: time.sleep(WINDOW / 2))
        for _ in range(PAIRS):
            with attached(user, target.pid) as workbench:
                workbench.read_until(None, 0.4)
                watched = rate_during(counters, lambda: workbench.read_until(None, WINDOW))
            before, alone = alone, rate_during(counters, lambda: time.sleep(WINDOW / 2))
            losses.append(100 * (1 - 2 * watched / (before + alone)))
    low, loss, high = statistics.quantiles(losses, n=4)
    what = MODES[mode].format(alone)
    results.show(f"target's loss, {what}, {who}", f"{loss:.1f}% (quartiles {low:.1f}, {high:.1f})",
                 "at most 3%", loss <= 3)


def time_to_answer(workbench, key, text):
    start = time.monotonic()
    os.write(workbench.terminal, key)
    assert workbench.read_until(text, 5), f"no answer to {key}"
    elapsed = time.monotonic() - start
    workbench.read_until(None, 0.03)
    return 1000 * elapsed


def measure_first_finding(results, user, who, name):
    times = []
    with user.workload(name) as target:
        for _ in range(5):
            with attached(user, target.pid) as workbench:
                workbench.read_until(b"WWWWWWWW", 30)
                times.append(time.monotonic() - workbench.started)
    results.show(f"first finding, {name}, {who}", f"{max(times):.2f} s (worst of 5)",
                 "within 2 s", max(times) <= 2)


def measure_screen(results, user, who):
    with user.workload("false_atomic") as target, attached(user, target.pid) as workbench:
        workbench.read_until(None, 5)
        own = 100 * workbench.cpu_seconds() / (time.monotonic() - workbench.started)
        results.show(f"own CPU, two busy threads, {who}", f"{own:.1f}% of a core", "at most 5%",
                     own <= 5)
        times = [time_to_answer(workbench, key, text) for _ in range(25) for key, text in
                 ((b"2", b"Off"), (b"7", b"Totals"), (b"1", b"Verdict"), (b"\r", b"Detail"))]
    results.show(f"key to screen, {who}",
                 f"{statistics.median(times):.1f} ms, worst {max(times):.1f} ms", "within 30 ms",
                 max(times) <= 30)


def sampling_users():
    """The name and user of each who may sample here, the strongest first."""
    uids = {"root": 0, "ordinary": NOBODY} if os.geteuid() == 0 else {"ordinary": os.geteuid()}
    users = []
    for who, uid in uids.items():
        user = User(uid)
        if refusal := user.refusal():
            print(f"  skipped as {who}: {refusal}")
        else:
            users.append((who, user))
    return users


def measure(results):
    for who, user in sampling_users():
        for mode in MODES:
            measure_loss(results, user, who, mode)
        for name in "false_atomic", "switching", "many_threads":
            measure_first_finding(results, user, who, name)
        measure_screen(results, user, who)
