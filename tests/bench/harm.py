"""The target's result and speed after linescope is killed or stopped, watchpoints armed."""
import os
import random
import signal
import statistics
import subprocess
import time

import support
from interference import assert_goes_on, descriptors, wait_for_a_round
from live_cost import rate_during, sampling_users

MOMENTS_EACH = 50
WINDOW = 0.1


def relative_speed(counters, alone):
    return rate_during(counters, lambda: time.sleep(WINDOW)) / alone


def stop_within_a_round(recorder, chance):
    """A round is brief, so only a stop shows whether the moment fell into one."""
    for _ in range(100):
        during_a_round = wait_for_a_round(recorder, chance)
        recorder.send_signal(signal.SIGSTOP)
        os.waitpid(recorder.pid, os.WUNTRACED)
        if descriptors(recorder.pid) >= during_a_round:
            return
        recorder.send_signal(signal.SIGCONT)
    raise AssertionError("no watchpoints are armed here")


def interfere(user, target, counters, sent, chance):
    """Gives the speeds while the recorder is stopped and after its end."""
    alone = rate_during(counters, lambda: time.sleep(WINDOW))
    with user.spawn(user.linescope, "record", "-N", "-p", target.pid,
                    stderr=subprocess.DEVNULL) as recorder:
        stop_within_a_round(recorder, chance)
        meanwhile = None
        if sent == signal.SIGSTOP:
            meanwhile = relative_speed(counters, alone)
            assert_goes_on(target, counters)
        recorder.kill()
        recorder.wait()
    after = relative_speed(counters, alone)
    assert_goes_on(target, counters)
    return meanwhile, after


def measure_user(results, user, who):
    chance, counters = random.Random(who), user.home / "counters"
    user.program("progress", support.BUILD / "tests/bench")
    with user.workload("progress", "read", counters) as target:
        for sent in signal.SIGKILL, signal.SIGSTOP:
            meanwhile, after = zip(*(interfere(user, target, counters, sent, chance)
                                     for _ in range(MOMENTS_EACH)))
            speed = statistics.median(after)
            results.show(f"speed after {MOMENTS_EACH} times {sent.name}, {who}",
                         f"{speed:.1%}, every result right", "unchanged", speed > 0.99)
        results.show(f"speed in the first {WINDOW} s of a stop, {who}",
                     f"{statistics.median(meanwhile):.0%}, worst {min(meanwhile):.0%}")


def measure(results):
    for who, user in sampling_users():
        measure_user(results, user, who)
