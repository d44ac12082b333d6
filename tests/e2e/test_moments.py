"""Verdicts and shares that rest on time, in recordings whose every access is known."""
import random
import struct

import pytest

from perfdata import CODE, HEAP, START, Event, Recording
from support import notes, report, run

FIELDS = ("identifier", "ip", "tid", "time", "cpu", "period", "raw")
PERIOD, MICROSECOND, TICKS = 2 * 10**6, 1000, 1000
EVENTS = [Event(FIELDS, "cpu-clock", id=1, type=1, config=0, period=PERIOD),
          Event(FIELDS, "watchpoints", id=2, type=5, config=0)]
READ, WRITE, LOCKED, STALLED, INFERRED, WATCHED, HABITUAL = 1, 2, 4, 8, 16, 32, 64
SURVEYED, STEADY, PENDING, PASSING = 128, 256, 512, 2048
UPDATE = READ | WRITE | LOCKED | STALLED
STEADY_HIT = READ | WRITE | WATCHED | HABITUAL | SURVEYED | STEADY
IN_STEP, OUT_OF_STEP = 10 * MICROSECOND, 700 * MICROSECOND


class Run:
    """Two threads on two CPUs. An access is (offset, kind), and perhaps its code and rate."""

    def __init__(self, folder, name="perf.data"):
        self.path = folder / name
        self.made = Recording(EVENTS, cpus=2).process()
        self.dice = random.Random(1)

    def add(self, side, time, *accesses):
        entries = b"".join(struct.pack("<QIHHII", HEAP + offset, code, 8, kind, rate, 0)
                           for offset, kind, code, rate in [(*a, 0, 0)[:4] for a in accesses])
        is_hit = bool(accesses and accesses[0][1] & WATCHED)
        body = struct.pack("<IHHHH", 0x5043534c, 2, int(is_hit or not accesses), len(accesses), 24)
        self.made.sample(tid=100 + side, cpu=side, event=is_hit, ip=CODE, time=START + time,
                         period=PERIOD, raw=struct.pack("<I", 12 + len(entries)) + body + entries)

    def ticks(self, accesses_at, lag=IN_STEP, after_tick=lambda time: None):
        """`accesses_at(tick)` gives a list of accesses for each thread."""
        for tick in range(TICKS):
            for side, accesses in enumerate(accesses_at(tick)):
                self.add(side, tick * PERIOD + side * lag, *accesses)
            after_tick(tick * PERIOD + PERIOD // 2)
        return self

    def report(self):
        return report(self.made.write(self.path))


def updates(*offsets):
    return [[(offset, UPDATE)] for offset in offsets]


def tasks(run, stride):
    """Each thread is on one of six slots, and never on the other's."""
    return lambda tick: updates(*(slot * stride for slot in run.dice.sample(range(6), 2)))


def surveys(run, stride):
    def survey(time):
        slots = run.dice.sample(range(6), 2)
        for hit in range(6 if time // PERIOD % 100 == 0 else 0):
            run.add(hit % 2, time + hit * 4 * MICROSECOND, (slots[hit % 2] * stride, STEADY_HIT))
    return survey


@pytest.fixture
def made(tmp_path):
    return Run(tmp_path)


def only_finding(result):
    (finding,) = result["findings"]
    return finding


@pytest.mark.parametrize("by_surveys", [False, True])
def test_slots_that_pass_between_threads_share_falsely(made, by_surveys):
    timing = (OUT_OF_STEP, surveys(made, 8)) if by_surveys else ()
    finding = only_finding(made.ticks(tasks(made, 8), *timing).report())
    assert finding["verdict"] == "false" and finding["share"] > 0.95
    assert "each is in use by one at a time" in finding["explanation"]
    assert "will not help" not in finding["advice"]


@pytest.mark.parametrize("by_surveys", [False, True])
def test_padded_slots_are_only_handed_over(made, by_surveys):
    timing = (OUT_OF_STEP, surveys(made, 64)) if by_surveys else ()
    result = made.ticks(tasks(made, 64), *timing).report()
    assert (result["outcome"], result["findings"], result["lines"]) == ("clean", [], [])
    assert "6 lines are only handed from thread to thread" in notes(result)


@pytest.mark.parametrize("has_seldom_writer", [False, True])
def test_a_task_that_moves_between_threads_is_only_handed_over(made, has_seldom_writer):
    def watch(time):
        if has_seldom_writer and time // PERIOD % 20 == 5:
            made.add(1 - time // PERIOD // 10 % 2, time, (8, WRITE | WATCHED | HABITUAL, 4))

    def accesses(tick):
        return [[(0, UPDATE)] * (side == tick // 10 % 2) for side in (0, 1)]
    result = made.ticks(accesses, OUT_OF_STEP, watch).report()
    assert result["outcome"] == ("contention" if has_seldom_writer else "clean")


def test_a_fight_that_is_seldom_parallel_is_no_handover(made):
    def accesses(tick):
        return [[(0, UPDATE)] * (tick % 100 < 10 or side == tick // 100 % 2) for side in (0, 1)]
    assert only_finding(made.ticks(accesses, OUT_OF_STEP).report())["verdict"] == "true"


def test_what_is_read_under_a_lock_may_take_a_third_of_its_time(made):
    steps = [(0, UPDATE, 0)] * 10 + [(0, UPDATE, 40)] * 3 + [(56, READ | STALLED, 5000)] * 7
    result = made.ticks(lambda _: [[made.dice.choice(steps)] for _ in (0, 1)]).report()
    assert only_finding(result)["verdict"] == "true"


@pytest.mark.parametrize("meetings, verdict", [(0.18, "unknown"), (0.5, "true")])
def test_slots_are_fought_over_only_if_threads_meet_about_as_by_chance(made, meetings, verdict):
    def slots(_):
        first = made.dice.randrange(2)
        return updates(first * 8, (first if made.dice.random() < meetings else 1 - first) * 8)
    assert only_finding(made.ticks(slots).report())["verdict"] == verdict


@pytest.mark.parametrize("slots, rounds, verdict", [
    ((0, 8), 2, "unknown"), ((0, 8), 5, "false"), ((8, 8), 2, "true")])
def test_samples_that_end_short_tasks_are_no_fight(made, slots, rounds, verdict):
    """The second sample of a tick finds the first one's slot, so only the surveys can tell."""
    def survey(time):
        for hit in range(6 if time // PERIOD < rounds else 0):
            made.add(hit % 2, time + hit * 4 * MICROSECOND, (slots[hit % 2], STEADY_HIT))
    made.ticks(lambda tick: updates(*[tick % 2 * 8] * 2), after_tick=survey)
    assert only_finding(made.report())["verdict"] == verdict


@pytest.mark.parametrize("on_own_slots", [0, 0.4])
def test_without_simultaneous_samples_it_cannot_tell(made, on_own_slots):
    """Between the two samples of a tick, short tasks have moved on. Some slots never move."""
    def slots(_):
        return [own if made.dice.random() < on_own_slots else made.dice.choice(range(0, 48, 8))
                for own in (48, 56)]
    finding = only_finding(made.ticks(lambda tick: updates(*slots(tick)), OUT_OF_STEP).report())
    assert (finding["verdict"], finding["advice"]) == ("unknown", None)
    assert "whether they fight over them or take turns" in finding["explanation"]


def test_long_tasks_that_swap_threads_need_no_simultaneous_samples(made):
    def accesses(tick):
        return [[(8 * task, UPDATE, task)] for task in [(0, 1), (1, 0)][tick // 70 % 2]]
    assert only_finding(made.ticks(accesses, OUT_OF_STEP).report())["verdict"] == "false"


@pytest.mark.parametrize("period, outcome", [(PERIOD, "inconclusive"), (3 * PERIOD, "clean")])
def test_a_writer_that_was_caught_once_leaves_a_short_run_open(made, period, outcome):
    for tick in range(TICKS):
        made.add(0, tick * period, (0, READ | STALLED))
        made.add(1, tick * period + IN_STEP)
        if tick == TICKS // 2:
            made.add(1, tick * period + OUT_OF_STEP, (8, WRITE | WATCHED))
    result = made.report()
    assert result["outcome"] == outcome
    assert ("caught writing" in notes(result)) == (outcome == "inconclusive")


@pytest.mark.parametrize("period, part, outcome", [
    (PERIOD, 0.3, "inconclusive"), (PERIOD, 1, "clean"), (3 * PERIOD, 0.3, "clean")])
def test_a_hot_reader_leaves_a_short_run_open_if_the_others_seldom_ran(made, period, part, outcome):
    for tick in range(TICKS):
        made.add(0, tick * period, (0, READ | STALLED))
        if tick < TICKS * part:
            made.add(1, tick * period + IN_STEP)
    result = made.report()
    assert result["outcome"] == outcome
    assert ("off their CPUs" in notes(result)) == (outcome == "inconclusive")


@pytest.mark.parametrize("one_in, writes, doubt", [(5, False, "off their CPUs"),
                                                   (1, True, "caught writing")])
def test_so_does_a_reader_that_hits_the_cache_or_one_sampled_write(made, one_in, writes, doubt):
    for tick in range(TICKS):
        made.add(0, tick * PERIOD, (0, READ | (0 if tick % one_in else STALLED)))
        if tick < TICKS * 0.3:
            made.add(1, tick * PERIOD + IN_STEP, *[(8, WRITE | STALLED)] * (writes and tick == 5))
    result = made.report()
    assert result["outcome"] == "inconclusive" and doubt in notes(result)


@pytest.mark.parametrize("stride, line_count", [(8, 1), (64, 6)])
def test_counters_that_any_thread_may_hit_share_truly(made, stride, line_count):
    result = made.ticks(lambda _: updates(*made.dice.choices(range(0, 6 * stride, stride), k=2)))
    finding = only_finding(result.report())
    assert (finding["verdict"], finding["line_count"]) == ("true", line_count)
    assert "Padding will not help" in finding["advice"]


@pytest.mark.parametrize("lag, advice", [(IN_STEP, "Padding will not help"),
                                         (OUT_OF_STEP, "If they only take turns")])
def test_a_lock_with_its_data_stays_true(made, lag, advice):
    def accesses(_):
        return [[(offset, UPDATE, offset)] for offset in made.dice.choices([0, 40], k=2)]
    finding = only_finding(made.ticks(accesses, lag).report())
    assert finding["verdict"] == "true" and advice in finding["advice"]
    assert ("will not help" in finding["advice"]) == (lag == IN_STEP)


@pytest.mark.parametrize("stride, verdicts", [(8, ["false"]), (64, [])])
def test_a_fence_hands_its_wait_to_the_contended_store(made, stride, verdicts):
    def accesses(_):
        return [[(4096 + 128 * side, UPDATE), (1024 + 128 * side, WRITE | PENDING, 4),
                 (stride * side, WRITE | PENDING | INFERRED, 8)] for side in (0, 1)]
    result = made.ticks(accesses).report()
    assert [line["verdict"] for line in result["lines"]] == verdicts
    for line in result["lines"]:
        assert line["address"] == hex(HEAP) and line["share"] > 0.99
        assert line["credited_share"] == pytest.approx(line["time_share"])
        assert "Inferred:" in line["explanation"]


def table(run, rows, place):
    return lambda _: updates(*(place(run.dice.randrange(rows), side) for side in (0, 1)))


@pytest.mark.parametrize("rows", [64, 4096, 1 << 21])
def test_the_thread_as_last_index_is_one_finding(made, tmp_path, rows):
    result = made.ticks(table(made, rows, lambda row, side: row * 16 + side * 8)).report()
    finding = only_finding(result)
    assert finding["verdict"] == "false" and finding["share"] > 0.7
    assert finding["line_count"] >= 16 and len(set(finding["addresses"])) >= 16
    assert result["totals"]["false_sharing_share"] == pytest.approx(finding["share"])
    assert {line["address"] for line in result["lines"]} <= set(finding["addresses"])
    run("report", "--fail-above", 50, made.path, status=3)

    fixed = Run(tmp_path, "fixed.data")
    assert fixed.ticks(table(fixed, rows, lambda row, side: (side * rows + row) * 8)).report()[
        "outcome"] == "clean"
    (change,) = report("--baseline", made.path, fixed.path)["findings"]
    assert (change["status"], change["old"]["line_count"]) == ("gone", finding["line_count"])


def test_small_objects_dealt_out_at_random(made):
    owners = [made.dice.randrange(2) for _ in range(8000)]
    owned = [[at * 16 for at, owner in enumerate(owners) if owner == side] for side in (0, 1)]
    finding = only_finding(made.ticks(lambda _: updates(*map(made.dice.choice, owned))).report())
    assert finding["verdict"] == "false" and finding["share"] > 0.5


@pytest.mark.parametrize("kind, place", [
    (READ | STALLED, lambda row, side: row * 16 + side * 8),
    (UPDATE, lambda row, side: row * 128 + side * 72),
    (UPDATE, lambda row, side: row * 8)], ids=["only read", "padded", "swept by either"])
def test_tables_without_false_sharing(made, kind, place):
    def accesses(_):
        return [[(place(made.dice.randrange(4096), side), kind)] for side in (0, 1)]
    assert made.ticks(accesses).report()["totals"]["false_sharing_share"] == 0


@pytest.mark.parametrize("lines_apart, is_false", [(1, True), (128, False)])
def test_threads_caught_side_by_side_must_be_close_at_other_times_too(made, lines_apart, is_false):
    """A watchpoint holds its thread up, and one that sweeps another block can catch up with it."""
    def sweep(_):
        line = made.dice.randrange(256)
        return updates(*((line + side * lines_apart) % 256 * 64 + made.dice.randrange(8) * 8
                         for side in (0, 1)))

    def catch(time):
        for side in range(2 if time // PERIOD % 100 == 0 else 0):
            made.add(side, time + side * 20 * MICROSECOND,
                     (time // PERIOD % 256 * 64 + side * 8, READ | WRITE | WATCHED | PASSING))
    share = made.ticks(sweep, after_tick=catch).report()["totals"]["false_sharing_share"]
    assert share > 0.5 if is_false else share == 0


def test_time_alone_on_a_line_is_not_lost(made):
    result = made.ticks(lambda tick: [[(0, UPDATE)], [(8, READ | STALLED)] * (tick < 50)]).report()
    (line,) = result["lines"]
    assert line["time_share"] == pytest.approx(0.525, abs=0.002)
    assert 0.05 <= line["share"] < 0.06
    assert "stays in one cache" in line["explanation"]


@pytest.mark.parametrize("rate, share", [(20000, 0.002), (5000000, 0.5)])
def test_the_rate_of_writes_bounds_the_share(made, rate, share):
    def watch(time):
        if time // PERIOD % 20 == 0:
            made.add(1, time, (8, WRITE | WATCHED | HABITUAL, 4, rate))
    (line,) = made.ticks(lambda _: [[(0, READ | STALLED)], []], after_tick=watch).report()["lines"]
    assert (line["verdict"], line["share"]) == ("false", pytest.approx(share, rel=0.01))
