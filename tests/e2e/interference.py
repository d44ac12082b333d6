"""Killing or stopping a recorder while its watchpoints are armed."""
import os
import struct
import time

from live import is_alive
from terminal import wait_until


def descriptors(pid):
    return len(os.listdir(f"/proc/{pid}/fd"))


def progress(counters):
    return sum(struct.unpack_from("q120xq", counters.read_bytes()))


def events_open(pid):
    """How many perf events a stopped process holds."""
    folder = f"/proc/{pid}/fd"
    return sum("perf_event" in os.readlink(f"{folder}/{name}") for name in os.listdir(folder))


def wait_for_a_round(recorder, chance):
    """Returns at a random moment within a round of breakpoints, or after a second without one."""
    time.sleep(chance.uniform(0.15, 0.35))
    fewest, deadline = descriptors(recorder.pid), time.monotonic() + 1
    while (now := descriptors(recorder.pid)) < fewest + 5 and time.monotonic() < deadline:
        fewest = min(fewest, now)
        time.sleep(0.0001)
    time.sleep(chance.uniform(0, 0.0005))


def assert_goes_on(target, counters):
    """The target checks each of its results, and exits at a wrong one."""
    before = progress(counters)
    wait_until(lambda: progress(counters) > before + 100 or not is_alive(target.pid),
               lambda: "the target stands still")
    assert target.poll() is None
