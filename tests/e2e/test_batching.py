"""However the same records are batched, the reports are the same."""
import array
import fcntl
import json
import random
import subprocess
import termios
import time

import pytest

from perfdata import (C2C_FIELDS, CODE, COMPRESSED, COMPRESSED2, FINISHED_ROUND, HEAP, L1_LOAD,
                      L1_STORE, LOCAL_HITM, REMOTE_HITM, Event, Recording)
from support import LINESCOPE, TIMEOUT, report

TIMER = Event(("ip", "tid", "time", "cpu", "period", "chain", "raw"), "cpu-clock", type=1, config=0)
READ, WRITE, LOCKED, STALLED = 1, 2, 4, 8
CPUS, RECORDS, MILLISECOND = 4, 1500, 10**6
FLAGS = ("--show-all", "-g", "-c", "pid,tid,iaddr")

pytestmark = pytest.mark.parametrize("evidence, seed", [(evidence, seed) for seed in range(3)
                                                        for evidence in ("hardware", "timer")])


def busy_machine(evidence, seed):
    """Mappings and names change among the samples, so a record out of order shows."""
    chance = random.Random(seed)
    made = Recording([TIMER if evidence == "timer" else Event((*C2C_FIELDS, "chain"))],
                     nodes={0: "0-1", 1: "2-3"}).process(100).process(200, "client")
    for number in range(RECORDS):
        made.time += chance.randrange(MILLISECOND // 2)
        pid, thread = chance.choice([100, 200]), chance.randrange(CPUS)
        address = HEAP + 4096 * chance.randrange(3) + 8 * chance.choice([thread, 9, 16 + thread])
        if chance.random() < 0.005:
            made.mmap(pid, address & ~4095, 4096, f"/dev/shm/{number % 2}", shared=True,
                      device=(0, 5), inode=1 + number % 2)
        elif chance.random() < 0.01:
            made.comm(pid, f"worker-{number}", pid + thread)
        kind = chance.choice([READ, WRITE, READ | WRITE | LOCKED]) | STALLED
        made.sample(pid, tid=pid + thread, cpu=thread, ip=CODE + 16 * chance.randrange(4),
                    addr=address, weight=chance.randrange(500), period=MILLISECOND,
                    data_src=chance.choice([L1_LOAD, L1_STORE, LOCAL_HITM, REMOTE_HITM]),
                    chain=[CODE, CODE + 256 * chance.randrange(1, 4)],
                    raw=made.pack("I4s4HQi2H", 28, b"LSCP", 1, 0, 1, 16, address, 0, 8, kind))
    return made


@pytest.fixture
def made(evidence, seed):
    return busy_machine(evidence, seed)


@pytest.fixture
def chance(seed):
    return random.Random(seed)


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path / "perf.data"


@pytest.fixture
def expected(made, path, evidence):
    result = report(*FLAGS, made.write(path))
    path.unlink()
    assert result["evidence"] == evidence and result["totals"]["samples"] == RECORDS
    assert len(result["lines"]) > 5
    return result


def deal(records, count, chance):
    """Into rings, each of which is in order."""
    rings = [[] for _ in range(count)]
    for record in records:
        chance.choice(rings).append(record)
    return rings


def in_rounds(made, chance):
    """A round drains each ring, and each ring a moment later than the one before."""
    owners = [chance.randrange(CPUS) for _ in made.records]
    drained, now, records = [0] * CPUS, 0, []
    longest = chance.choice([2, 20, 200])
    while min(drained) < len(owners):
        for ring in chance.sample(range(CPUS), CPUS):
            now = min(now + chance.randrange(longest), len(owners))
            records += [made.records[at] for at in range(drained[ring], now) if owners[at] == ring]
            drained[ring] = now
        records.append(made.frame(FINISHED_ROUND))
    return records


def test_rounds(made, path, expected, chance):
    made.records = in_rounds(made, chance)
    assert report(*FLAGS, made.write(path)) == expected


def test_compressed_pieces(made, path, expected, chance):
    records, made.records = in_rounds(made, chance), []
    while records:
        count = chance.randrange(1, 1000)
        batch, records = records[:count], records[count:]
        made.records += made.compressed(batch, chance.choice([COMPRESSED, COMPRESSED2]),
                                        chance.choice([1, 7, 100, 60000]))
    assert report(*FLAGS, made.write(path)) == expected


def test_parts_of_a_directory(made, path, expected, chance):
    parts, made.records = deal(made.records, chance.randrange(2, 12), chance), []
    parts = [made.compressed(part) if chance.random() < 0.3 else part for part in parts]
    assert report(*FLAGS, made.write_directory(path, [*parts, []])) == expected


def unread_bytes(pipe):
    count = array.array("i", [0])
    fcntl.ioctl(pipe, termios.FIONREAD, count)
    return count[0]


def test_pipe_chunks(made, expected, chance):
    made.records = in_rounds(made, chance)
    data = made.piped()
    cuts = sorted({0, 3, 15, 17, *chance.sample(range(len(data)), 30), len(data)})
    with subprocess.Popen([LINESCOPE, "report", "--json", *FLAGS, "-"], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as reader:
        deadline = time.monotonic() + TIMEOUT
        for start, end in zip(cuts, cuts[1:]):
            reader.stdin.write(data[start:end])
            reader.stdin.flush()
            while unread_bytes(reader.stdin) and time.monotonic() < deadline:
                time.sleep(0.001)
        result = json.loads(reader.communicate(timeout=TIMEOUT)[0])
    assert result == expected
