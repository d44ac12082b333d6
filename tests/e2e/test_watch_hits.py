"""What is made of watchpoint hits, in recordings that hold known ones."""
import struct

import pytest

from perfdata import CODE, HEAP, START, Event, Recording
from support import report

FIELDS = ("identifier", "ip", "tid", "time", "cpu", "period", "raw")
EVENTS = [Event(FIELDS, "cpu-clock", id=1, type=1, config=0),
          Event(FIELDS, "watchpoints", id=2, type=5, config=0)]
READ, WRITE, STALLED, WATCHED, HABITUAL = 1, 2, 8, 32, 64
HIT = WATCHED | HABITUAL
ROUNDS, MILLISECOND = 30, 10**6
ONLY_WATCHED = "Only watchpoints saw the write, so none of the time is its own."


def lines_of(tmp_path, accesses, *flags):
    """In each round, every (thread, offset, size, kind) happens once."""
    made = Recording(EVENTS).process()
    for turn, (side, offset, size, kind) in enumerate(accesses * ROUNDS, 1):
        made.sample(tid=100 + side, cpu=side, event=bool(kind & WATCHED), ip=CODE + side,
                    time=START + turn * MILLISECOND, period=MILLISECOND,
                    raw=struct.pack("<IIHHHHQiHH", 28, 0x5043534c, 1, 0, 1, 16, HEAP + offset, 0,
                                    size, kind))
    return report(*flags, made.write(tmp_path / "perf.data"))["lines"]


def test_hits_name_the_writer_and_are_no_time(tmp_path):
    (line,) = lines_of(tmp_path, [(0, 0, 8, READ | STALLED), (1, 8, 8, WRITE | HIT)])
    assert (line["verdict"], line["share"]) == ("false", 1)
    assert (line["samples"], line["watch_hits"]) == (ROUNDS, ROUNDS)
    assert line["explanation"].endswith(ONLY_WATCHED)


def test_chance_hits_list_nothing(tmp_path):
    assert lines_of(tmp_path, [(0, 0, 8, READ | STALLED), (1, 8, 8, WRITE | WATCHED)]) == []


@pytest.mark.parametrize("flags", [[], ["--tid", 100], ["--tid", 101], ["--coalesce", "tid"]])
def test_a_sampled_writer_is_not_called_only_watched(tmp_path, flags):
    (line,) = lines_of(tmp_path, [(0, 0, 8, READ | STALLED), (1, 8, 8, WRITE | STALLED),
                                  (1, 8, 8, WRITE | HIT), (1, 8, 8, READ | HIT)], *flags)
    assert line["verdict"] == "false"
    assert "watchpoints" not in line["explanation"]


@pytest.mark.parametrize("offset, size, verdict", [
    (0, 8, "false"), (8, 8, "true"), (8, 4, "unknown"), (12, 4, "unknown")])
def test_a_hit_without_a_size_may_lie_anywhere_in_its_word(tmp_path, offset, size, verdict):
    (line,) = lines_of(tmp_path, [(0, offset, size, READ | STALLED), (1, 8, 0, WRITE | HIT)])
    assert line["verdict"] == verdict
    assert ("writes in the word at offset 8" in line["explanation"]) == (verdict != "unknown")
