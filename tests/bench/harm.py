"""The target's result and speed after linescope is killed or stopped, watchpoints armed."""
import random
import signal
import statistics
import subprocess
import time

import support
from interference import assert_goes_on, events_open, wait_for_a_round
from live_cost import rate_during, sampling_users

MOMENTS_EACH = 50
WINDOW = 0.1


def relative_speed(counters, alone):
    return rate_during(counters, lambda: time.sleep(WINDOW)) / alone


def interfere(user, target, counters, sent, chance):
    """Gives whether a round was under way, and the speeds while stopped and after the end."""
    alone = rate_during(counters, lambda: time.sleep(WINDOW))
    with user.spawn(user.linescope, "record", "-N", "-p", target.pid,
                    stderr=subprocess.DEVNULL) as recorder:
        wait_for_a_round(recorder, chance)
        recorder.send_signal(sent)
        armed = meanwhile = None
        if sent == signal.SIGSTOP:
            meanwhile = relative_speed(counters, alone)
            armed = events_open(recorder.pid)
            assert_goes_on(target, counters)
        recorder.kill()
        recorder.wait()
    after = relative_speed(counters, alone)
    assert_goes_on(target, counters)
    return armed, meanwhile, after


def measure_user(results, user, who):
    chance, counters = random.Random(who), user.home / "counters"
    user.program("progress", support.BUILD / "tests/bench")
    with user.workload("progress", "read", counters) as target:
        for sent in signal.SIGKILL, signal.SIGSTOP:
            events, meanwhile, after = zip(*(interfere(user, target, counters, sent, chance)
                                             for _ in range(MOMENTS_EACH)))
            speed = statistics.median(after)
            results.show(f"speed after {MOMENTS_EACH} times {sent.name}, {who}",
                         f"{speed:.1%}, every result right", "unchanged", speed > 0.99)
        armed = sum(count > min(events) for count in events)
        results.show(f"speed in the first {WINDOW} s of a stop, {who}",
                     f"{statistics.median(meanwhile):.0%}, worst {min(meanwhile):.0%}; "
                     f"{armed} within a round")


def measure(results):
    for who, user in sampling_users():
        measure_user(results, user, who)
