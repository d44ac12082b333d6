"""Field names and advice, on workloads whose right answers are known."""
import functools
import os
import platform
import random
import re
import shutil
import struct
import subprocess
from collections import namedtuple

import pytest

from support import LINESCOPE, ROOT, TIMEOUT, report, run
from terminal import Terminal

SOURCES = ROOT / "tests/workloads/fields"
# A loaded machine seldom runs both threads at once, so a run without a verdict is made longer.
DURATIONS = (0.15, 0.3, 0.6, 1, 2, 4, 8)
RATE = 2000

Case = namedtuple("Case", "source fields label advice")
RING = Case("heap.c", {"ring.head", "ring.tail"}, "struct ring .head .tail",
            "Give tail a line of its own: alignas(64) at {}, and allocate with that alignment.")
CASES = {
    "nested": Case("globals.c", {"queue.stats.drops", "queue.stats.retries"},
                   "queue .stats.drops .stats.retries",
                   "Give retries a line of its own: alignas(64) at {}."),
    "array": Case("globals.c", {"slots[1][2].count", "slots[1][3].count"},
                  "slots [1][2].count [1][3].count",
                  "slots[1] from 8 to 64 bytes: alignas(64) on the first member of the type at {}"),
    "overlay": Case("globals.c", {"packet.sequence", "packet.as.narrow"},
                    "packet .sequence .as.narrow", "alignas(64)"),
    "local_static": Case("globals.c", {"calls.even", "calls.odd"}, "calls .even .odd",
                         "Give odd a line of its own: alignas(64) at {}."),
    "variables": Case("globals.c", {"apples", "pears"}, None, "pears ({})"),
    "read_mostly": Case("globals.c", {"config.limit", "config.hits"}, "config .limit .hits",
                        "Move the read-mostly config.limit away from the written config.hits: "
                        "alignas(64) on hits at {}."),
    "same_bytes": Case("globals.c", {"queue.id"}, "queue .id",
                       "Padding will not help queue.id: write it less often."),
    "heap": RING,
    "stack": RING,
    "chase": RING,
    "borrowed": RING,
    "untyped": Case("heap.c", {None}, None, "on separate 64-byte lines"),
    "elements": Case("heap.c", {"worker[i].done", "worker[i+1].done"},
                     "struct worker [i].done [i+1].done",
                     "from 24 to 64 bytes: alignas(64) on the first member of the type at {}"),
    "inner_array": Case("heap.c", {"table.buckets[i].hits", "table.buckets[i+1].hits"},
                        "table.buckets [i].hits [i+1].hits", "of the type at {}"),
    "global_object": Case("classes.cpp", {"net::channel.references", "net::channel.sent"},
                          "net::channel .references .sent", "sent a line of its own"),
    "heap_object": Case("classes.cpp", {"Channel.references", "Channel.sent"},
                        "class Channel .references .sent", "alignas(64) at {}, and allocate"),
    "std_array": Case("classes.cpp", {"net::shards[1].load", "net::shards[2].load"},
                      "net::shards [1].load [2].load", "net::shards from 4 to 64 bytes"),
    "mutexes": Case("classes.cpp", {"net::locks.readers", "net::locks.writers"},
                    "net::locks .readers .writers", "alignas(64) at {}."),
}
BUILDS = ["gcc -O0 -gdwarf-4", "gcc -O2 -gdwarf-5", "clang -O0 -gdwarf-5", "clang -O2 -gdwarf-4"]


@pytest.fixture(scope="module", autouse=True)
def can_sample(tmp_path_factory):
    if platform.machine() != "x86_64":
        pytest.skip("timer samples are decoded on x86-64 only")
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("threads need two CPUs to fight over a line")
    trial = subprocess.run([LINESCOPE, "record", "-o", "trial.data", "--", "true"], text=True,
                           cwd=tmp_path_factory.mktemp("trial"), capture_output=True,
                           stdin=subprocess.DEVNULL, timeout=TIMEOUT)
    if trial.returncode:
        pytest.skip(f"sampling is refused: {trial.stderr.strip()}")


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    @functools.cache
    def compiled(source, command):
        compiler, *flags = command.split()
        if source.endswith(".cpp"):
            compiler = {"gcc": "g++", "clang": "clang++"}[compiler]
        if not shutil.which(compiler):
            pytest.skip(f"{compiler} is not installed")
        program = tmp_path_factory.mktemp("build") / "workload"
        subprocess.run([compiler, *flags, "-D_GNU_SOURCE", "-pthread", SOURCES / source,
                        "-o", program], check=True)
        return program
    return compiled


def record(program, case, recording, duration):
    recording.unlink(missing_ok=True)
    run("record", "-o", recording, "-F", RATE, "--duration", duration,
        "--", program, case)
    return report(recording)


def judged_lines(result):
    return [line for line in result["lines"] if line["verdict"] != "unknown"]


def finding(program, case, recording):
    verdict = "true" if case == "same_bytes" else "false"
    for duration in DURATIONS:
        result = record(program, case, recording, duration)
        if lines := [line for line in result["lines"][:1] if line["verdict"] == verdict]:
            return lines[0]
    pytest.fail(f"no {verdict} sharing in {result['lines']}")


def fields_of(line):
    return {access["field"] for access in line["accesses"]}


def place_to_fix(case):
    source = CASES[case].source
    for number, text in enumerate((SOURCES / source).read_text().splitlines(), 1):
        if re.search(rf"fix:.*\b{case}\b", text):
            return f"{source}:{number}"
    return None


def check(line, case):
    expected = CASES[case]
    assert fields_of(line) == expected.fields
    assert not expected.label or line["data"] == expected.label
    assert expected.advice.format(place_to_fix(case)) in line["advice"]


@pytest.fixture
def recording(tmp_path):
    return tmp_path / "perf.data"


@pytest.mark.parametrize("command", BUILDS)
@pytest.mark.parametrize("case", CASES)
def test_fields_and_advice(build, recording, case, command):
    check(finding(build(CASES[case].source, command), case, recording), case)


@pytest.mark.parametrize("case", CASES)
def test_following_the_advice_ends_the_finding(build, recording, case):
    program = build(CASES[case].source, "gcc -O2 -g -DFIXED")
    assert judged_lines(record(program, case, recording, DURATIONS[0])) == []


@pytest.mark.parametrize("case, command", [
    ("nested", "gcc -O2 -g -gz -no-pie -fno-pie"),
    ("nested", "gcc -O2 -gdwarf-4 -fdebug-types-section"),
    ("local_static", "gcc -O2 -g -flto"),
    ("chase", "gcc -O0 -g -fomit-frame-pointer"),
])
def test_other_ways_to_build(build, recording, case, command):
    check(finding(build(CASES[case].source, command), case, recording), case)


def test_a_shared_library_with_a_separate_debug_file(build, recording, tmp_path):
    library = shutil.copy(build("globals.c", "gcc -O2 -g -fPIC -shared"), tmp_path / "libwork.so")
    for command in (["objcopy", "--only-keep-debug", "--compress-debug-sections", library, "debug"],
                    ["objcopy", "--strip-all", "--add-gnu-debuglink=debug", library],
                    ["gcc", library, "-o", "program"]):
        subprocess.run(command, cwd=tmp_path, check=True)
    check(finding(tmp_path / "program", "nested", recording), "nested")


def test_symbols_alone_give_offsets_and_generic_advice(build, recording):
    line = finding(build("globals.c", "gcc -O2"), "nested", recording)
    assert fields_of(line) == {"queue+8", "queue+16"}
    assert line["data"] == "queue"
    assert "on separate 64-byte lines" in line["advice"]


@pytest.mark.parametrize("command", BUILDS[:2])
def test_bytes_past_an_object_get_no_name(build, recording, command):
    assert fields_of(finding(build("heap.c", command), "payload", recording)) == {None}


def hardware_recording(program, accesses):
    """A piped perf.data in which two CPUs take turns at locked loads that hit a modified line."""
    def event(kind, body):
        return struct.pack("<IHH", kind, 2, 8 + len(body)) + body

    ip_tid_time_addr_cpu_source = 0x808f
    locked_load_l3_hitm = 0x2 | (0x42 << 5) | (0x10 << 19) | (0x2 << 24)
    attr = struct.pack("<IIQQQ", 4, 128, 0x1cd, 1, ip_tid_time_addr_cpu_source).ljust(128, b"\0")
    path = bytes(program).ljust(len(bytes(program)) // 8 * 8 + 8, b"\0")
    events = [event(64, attr), event(1, struct.pack("<IIQQQ", 1, 1, 0x400000, 0x2000, 0) + path)]
    for turn in range(100):
        side = turn % 2
        events.append(event(9, struct.pack(
            "<QIIQQQQ", int(accesses[side]["code_address"], 16), 1, 1 + side, 1000 + turn,
            0x10000000 + accesses[side]["offset"], side, locked_load_l3_hitm)))
    return b"PERFILE2" + struct.pack("<Q", 16) + b"".join(events)


def test_hardware_samples_get_the_same_names(build, recording):
    program = build("heap.c", "gcc -O2 -g -no-pie")
    accesses = finding(program, "heap", recording)["accesses"]
    result = report("-", input=hardware_recording(program, [accesses[0], accesses[-1]]))
    assert result["evidence"] == "hardware"
    check(result["lines"][0], "heap")


def test_text_and_screen_show_members_and_advice(build, recording):
    line = finding(build("heap.c", BUILDS[1]), "heap", recording)
    text = run("report", recording).out
    assert re.search(r"^ +head +tail *$", text, re.MULTILINE)
    assert line["advice"] in " ".join(text.split())
    with Terminal([LINESCOPE, recording]) as terminal:
        terminal.wait_for(line["data"], "head tail", line["advice"])


@pytest.mark.parametrize("case", ["nested", "chase"])
def test_damaged_debug_info_costs_only_names(build, recording, tmp_path, case):
    program = shutil.copy(build(CASES[case].source, BUILDS[1]), tmp_path / "program")
    finding(program, case, recording)
    sections = subprocess.check_output(["readelf", "-SW", program], text=True)
    extents = re.findall(r"\.debug_(?:info|abbrev|loclists) +\w+ +\w+ (\w+) (\w+)", sections)
    assert extents
    intact = program.read_bytes()
    chance = random.Random(0)
    for _ in range(40):
        damaged = bytearray(intact)
        start, size = (int(number, 16) for number in chance.choice(extents))
        for _ in range(8):
            damaged[start + chance.randrange(size)] = chance.randrange(256)
        program.write_bytes(damaged)
        assert judged_lines(report(recording))
