"""Where names come from, and that a wrong binary never gives any."""
import os
import random
import resource
import shutil
import struct
import subprocess

import pytest

from perfdata import HEAP, KERNEL, Recording
from support import notes, report, run

LONG_NAME = "consume_" + "very_" * 12 + "slowly"
SOURCE = f"""long counters[8] __attribute__((aligned(64))) = {{1}};
void produce(void) {{ counters[0]++; }}
void {LONG_NAME}(void) {{ counters[1]++; }}
void _text(void) {{}}
"""
NAMES = ["produce", LONG_NAME]
BUILD_ID, OTHER_BUILD_ID = bytes(range(1, 21)), bytes(range(2, 22))
BASE, KERNEL_BASE = 0x7f0000000000, 0xffffffff81000000
RECORDED_PATH = "/absent/lib/libqueue.so"


class Library:
    """Small enough that its file offsets equal its addresses, as far as code goes."""

    def __init__(self, folder, build_id):
        self.path = folder / "libqueue.so"
        (folder / "queue.c").write_text(SOURCE)
        subprocess.run(["cc", "-g", "-O1", "-shared", "-fPIC", "-nostdlib", "queue.c", "-o",
                        self.path, f"-Wl,--build-id=0x{build_id.hex()}"], cwd=folder, check=True)
        listing = subprocess.check_output(["nm", "--defined-only", self.path], text=True)
        self.symbols = {name: int(address, 16)
                        for address, _, name in map(str.split, listing.splitlines())}

    def copy_to(self, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        return shutil.copy(self.path, path)

    def ips(self, base):
        return [base + self.symbols[name] for name in NAMES]


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    return Library(tmp_path_factory.mktemp("library"), BUILD_ID)


@pytest.fixture(scope="module")
def rebuilt(tmp_path_factory):
    return Library(tmp_path_factory.mktemp("rebuilt"), OTHER_BUILD_ID)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("PERF_BUILDID_DIR", raising=False)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def record(library, path, id_in="mmap"):
    made = Recording().process()
    if id_in in ("feature", "record"):
        made.build_id(str(path), BUILD_ID, as_record=id_in == "record")
    made.mmap(100, BASE, 1 << 16, path, code=True, inode=9,
              build_id=BUILD_ID if id_in == "mmap" else None)
    made.fight(ips=library.ips(BASE)).write("perf.data")
    return made


def cache_entry(home, name):
    return home / ".debug/.build-id" / BUILD_ID.hex()[:2] / BUILD_ID.hex()[2:] / name


def names(result, key="symbol"):
    line, = result["lines"]
    assert (line["local_hitm"], line["verdict"], line["address"]) == (40, "false", hex(HEAP))
    return [row[key] for row in line["accesses"]]


@pytest.mark.parametrize("id_in", ["mmap", "feature", "record", "nowhere"])
def test_the_recorded_path(library, id_in):
    record(library, library.path, id_in)
    result = report()
    assert names(result) == NAMES
    assert names(result, "source") == ["queue.c:2", "queue.c:3"]
    assert result["notes"] == []


def test_more_binaries_than_the_soft_limit_has_descriptors(library, home):
    made = Recording().process()
    for number in range(40):
        base = BASE + (number << 20)
        made.mmap(100, base, 1 << 16, library.copy_to(home / f"lib{number}.so"), code=True,
                  inode=100 + number)
        made.fight(HEAP + 64 * number, ips=library.ips(base))
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    result = report(made.write(home / "perf.data"),
                    preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (32, hard)))
    assert [[row["symbol"] for row in line["accesses"]] for line in result["lines"]] == [NAMES] * 40


@pytest.mark.parametrize("id_in", ["mmap", "feature", "record"])
def test_another_build_is_never_used(library, rebuilt, id_in):
    made = record(library, rebuilt.path, id_in)
    # perf leaves the table of build ids out of a pipe.
    for result in [report()] + [report("-", input=made.piped())] * (id_in != "feature"):
        assert names(result) == names(result, "source") == [None, None]
        assert f"{rebuilt.path} was not used: its build id differs" in notes(result)


def test_a_missing_binary_costs_only_the_names(library):
    record(library, RECORDED_PATH)
    result = report()
    assert names(result) == [None, None]
    assert names(result, "object") == ["libqueue.so"] * 2
    assert f"{RECORDED_PATH} was not used: No such file" in notes(result)


@pytest.mark.parametrize("make", [os.mkfifo, os.mkdir, lambda path: path.write_text("words")],
                         ids=["fifo", "folder", "text"])
def test_something_else_at_the_recorded_path(library, home, make):
    make(home / "libqueue.so")
    record(library, home / "libqueue.so")
    result = report()
    assert names(result) == [None, None] and "was not used: it is not" in notes(result)


@pytest.mark.parametrize("id_in", ["mmap", "feature"])
def test_the_build_id_cache_stands_in(library, rebuilt, home, id_in):
    library.copy_to(cache_entry(home, "elf"))
    for path in RECORDED_PATH, rebuilt.path:
        record(library, path, id_in)
        assert names(report()) == NAMES


def test_a_wrong_file_in_the_cache_is_not_used(library, rebuilt, home):
    rebuilt.copy_to(cache_entry(home, "elf"))
    record(library, RECORDED_PATH)
    assert names(report()) == [None, None]


def test_a_stripped_binary_with_its_debug_file_in_the_cache(library, home):
    library.copy_to(cache_entry(home, "debug"))
    subprocess.run(["strip", library.copy_to(home / "libqueue.so")], check=True)
    record(library, home / "libqueue.so")
    assert names(report(), "source") == ["queue.c:2", "queue.c:3"]


def test_symfs(library, rebuilt, home):
    record(library, RECORDED_PATH)
    library.copy_to(home / f"right{RECORDED_PATH}")
    rebuilt.copy_to(home / f"wrong{RECORDED_PATH}")
    assert names(report("--symfs", "right")) == NAMES
    result = report("--symfs", "wrong")
    assert names(result) == [None, None] and "build id differs" in notes(result)


def test_no_source_keeps_the_symbols(library):
    record(library, library.path)
    result = report("--no-source")
    assert (names(result), names(result, "source")) == (NAMES, [None, None])
    assert "queue.c" in run("report").out and "queue.c" not in run("report", "--no-source").out


def test_full_symbols(library):
    def table_row(*flags):
        return next(row for row in run("report", *flags).out.splitlines()
                    if hex(library.ips(BASE)[1]) in row)
    record(library, library.path)
    assert LONG_NAME not in table_row() and LONG_NAME[:15] in table_row()
    assert LONG_NAME in table_row("--full-symbols")


def record_kernel(library):
    """The library plays a kernel that was loaded elsewhere than it was linked."""
    made = Recording().process()
    made.build_id("[kernel.kallsyms]", BUILD_ID, KERNEL)
    made.mmap(0xffffffff, KERNEL_BASE, 1 << 24, "[kernel.kallsyms]_text",
              KERNEL_BASE + library.symbols["_text"], code=True, old=True, mode=KERNEL)
    made.fight(ips=library.ips(KERNEL_BASE), mode=KERNEL).write("perf.data")


def write_kallsyms(library, path, base):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{base + address:016x} T {name}\n" for name, address in
                            sorted(library.symbols.items(), key=lambda pair: pair[1])))
    return path


def test_vmlinux(library, rebuilt):
    record_kernel(library)
    assert names(report("-k", library.path), "source") == ["queue.c:2", "queue.c:3"]
    assert names(report("--vmlinux", library.path)) == NAMES
    result = report("-k", rebuilt.path)
    assert names(result) == [None, None] and "build id differs" in notes(result)


@pytest.mark.parametrize("base", [KERNEL_BASE, KERNEL_BASE + (1 << 25)], ids=["same", "rebooted"])
def test_kallsyms(library, home, base):
    record_kernel(library)
    assert names(report("--kallsyms", write_kallsyms(library, home / "symbols", base))) == NAMES
    write_kallsyms(library, cache_entry(home, "kallsyms"), base)
    assert names(report()) == NAMES


def test_a_fifo_in_the_cache_is_passed_over(library, home):
    record_kernel(library)
    for name in "elf", "kallsyms":
        cache_entry(home, name).parent.mkdir(parents=True, exist_ok=True)
        os.mkfifo(cache_entry(home, name))
    assert names(report()) == [None, None]


def test_the_running_kernel_does_not_name_another(library):
    record_kernel(library)
    result = report()
    assert names(result) == [None, None] and "kernel is not at hand" in notes(result)
    assert "absent" in run("report", "--kallsyms", "absent", status=2).err


def test_a_damaged_or_cut_binary_costs_only_names(library, home):
    record(library, home / "libqueue.so", "nowhere")
    intact, chance = library.path.read_bytes(), random.Random(0)
    section_headers, = struct.unpack_from("<Q", intact, 40)
    for trial in range(60):
        damaged = bytearray(intact[:chance.randrange(len(intact))] if trial < 10 else intact)
        region = chance.choice([range(1024), range(section_headers, len(intact))])
        for at in chance.sample(region, 12 * (trial >= 10)):
            damaged[at] = chance.choice([0, 255, chance.randrange(256)])
        (home / "libqueue.so").write_bytes(damaged)
        assert len(names(report())) == 2
