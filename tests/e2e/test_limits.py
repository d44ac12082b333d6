"""Past each limit of doc/limits.md: a clear message, quickly, and within 1 GiB."""
import collections
import os
import random
import struct

import pytest

import perfdata
from perfdata import CODE, HEAP, L1_LOAD, LOCAL_HITM, Event, Recording
from support import memory_cap, notes, report, run

TIMER = Event(fields=("ip", "tid", "time", "cpu", "period", "raw"), name="cpu-clock", type=1,
              config=0)
UPDATE_THAT_STALLS = 1 | 2 | 8
MILLISECOND = 10**6


@pytest.fixture
def path(tmp_path):
    return tmp_path / "perf.data"


def capped(path, *flags):
    return report(*flags, path, preexec_fn=memory_cap)


def timer_sample(pid, tid, cpu, time, address, ip=CODE):
    return struct.pack("<IHHQIIQI4xQIIHHHHQiHH", perfdata.SAMPLE, perfdata.USER, 80, ip, pid, tid,
                       time, cpu, MILLISECOND, 28, 0x5043534c, 1, 0, 1, 16, address, 0, 8,
                       UPDATE_THAT_STALLS)


def test_short_threads_past_the_bound_keep_their_line_and_its_counts(path):
    count = 200_000
    samples = (timer_sample(100, 1000 + number // 4 * 2 + number % 2, number % 2,
                            perfdata.START + (number + 1) * MILLISECOND, HEAP)
               for number in range(count))
    result = capped(Recording([TIMER]).process().write(path, samples))
    (line,) = result["lines"]
    assert (line["samples"], line["share"], line["verdict"]) == (count, 1, "true")
    assert [access["samples"] for access in line["accesses"]] == [count]
    assert 1000 < len(line["tids"]) <= 65536 and max(line["tids"]) == 1000 + count // 2 - 1
    assert "the threads and callers of" in notes(result)


def test_a_table_that_thousands_of_instructions_use_crowds_no_hot_line_out(path):
    chance, counts = random.Random(1), collections.Counter()

    def sample(number):
        cpu, is_hot = number % 8, chance.random() < 0.2
        line = chance.randrange(20) if is_hot else 100 + chance.randrange(20_000)
        place = line if is_hot else 100 + chance.randrange(5000)
        counts[HEAP + 64 * line] += 1
        return timer_sample(100, 100 + cpu, cpu, perfdata.START + (number + 1) * MILLISECOND // 32,
                            HEAP + 64 * line + 8 * (cpu if is_hot else chance.randrange(8)),
                            CODE + 8 * place)
    result = capped(Recording([TIMER], cpus=8).process().write(path, map(sample, range(200_000))))
    found = {int(line["address"], 16): (line["samples"], line["verdict"])
             for line in result["lines"]}
    for address in range(HEAP, HEAP + 64 * 20, 64):
        assert found[address] == (counts[address], "false")
    assert "have lost their instruction too" in notes(result)


def test_narrowing_to_a_thread_keeps_the_other_side_without_its_time(path):
    samples = (timer_sample(100, 100 + number % 4, number % 4,
                            perfdata.START + (number + 1) * MILLISECOND,
                            HEAP + number % 2 * 8 + number % 4 // 2 * 64) for number in range(400))
    result = report("--show-all", "--tid", 101, Recording([TIMER]).process().write(path, samples))
    (line,) = result["lines"]
    assert (line["verdict"], line["share"], line["tids"]) == ("false", 1, [100, 101])
    assert [access["samples"] for access in line["accesses"]] == [0, 100]
    assert (result["totals"]["samples"], result["totals"]["stores"]) == (100, 100)


@pytest.mark.slow
def test_only_cold_lines_are_evicted(path):
    def samples():
        for number in range(400_000):
            is_hot = number % 40 < 8
            address = HEAP + number % 2 * 8 if is_hot else HEAP + 4096 + number // 8 * 64
            yield timer_sample(100, 100 + number % 2, number % 2,
                               perfdata.START + (number + 1) * MILLISECOND, address)
    result = capped(Recording([TIMER]).process().write(path, samples()))
    assert [(line["samples"], line["verdict"]) for line in result["lines"]] == [(80_000, "false")]
    assert result["totals"]["evicted_lines"] > 20_000
    assert "cold lines were forgotten" in notes(result)


@pytest.mark.slow
def test_more_contended_lines_than_are_kept(path):
    made = Recording().process(heap_size=1 << 30).fight(rounds=2000)
    pack = made.sample_packer()
    more = (pack(CODE, 100, 100, made.time + number, HEAP + 64 * number, 1, 0, 1, 9, LOCAL_HITM, 0)
            for number in range(1, 270_000))
    result = capped(made.write(path, more))
    assert [(line["local_hitm"], line["verdict"]) for line in result["lines"]] == [(4000, "false")]
    assert result["totals"]["local_hitm"] == 4000 + 270_000 - 1
    assert "cold lines were forgotten" in notes(result)


def test_a_second_pass_counts_no_address_twice(path):
    made = Recording().process(heap_size=1 << 30)
    for number in range(2000):
        made.sample(addr=HEAP + 64 * number, data_src=L1_LOAD)
    result = capped(made.fight(HEAP + 64 * 1999).write(path), "--physid-mode")
    assert result["lines"][0]["samples"] == result["totals"]["samples"] - 1999
    assert sum(row["samples"] for row in result["addresses"]) == result["totals"]["samples"]


def test_many_processes_leave_an_early_line_its_identity(path):
    made = Recording().process().fight()
    for pid in range(1000, 41000):
        made.sample(pid, addr=HEAP, data_src=L1_LOAD)
    (line,) = capped(made.fight().write(path))["lines"]
    assert (line["local_hitm"], line["pids"]) == (80, [100])


def test_forks_of_a_process_with_many_mappings(path):
    made = Recording().process()
    for number in range(20_000):
        made.mmap(100, (1 << 40) + number * 8192, 4096)
    for pid in range(1000, 11000):
        made.fork(pid, 100)
    result = capped(made.fight().write(path))
    assert result["lines"][0]["verdict"] == "false" and "mappings were forgotten" in notes(result)


def test_ended_children_leave_room_for_the_living(path):
    made = Recording().process()
    for number in range(4000):
        made.mmap(100, (1 << 40) + number * 8192, 4096)
    for pid in range(1000, 2000):
        made.fork(pid, 100)
        made.exit(pid, 100)
    result = capped(made.fight().write(path))
    assert result["lines"][0]["verdict"] == "false" and "forgotten" not in notes(result)


@pytest.mark.slow
def test_more_files_and_mappings_than_are_kept(path):
    made = Recording().process()
    for number in range(140_000):
        made.mmap(100, (1 << 40) + number * 8192, 4096, f"/tmp/{number}", inode=number + 1000)
    result = capped(made.fight().write(path))
    assert result["lines"][0]["accesses"][0]["object"] == "server"
    assert "mappings were forgotten" in notes(result)


@pytest.mark.slow
def test_more_names_of_threads_than_are_kept(path):
    made = Recording().process().fight()
    for number in range(132_000):
        made.comm(100, f"job-{number}", tid=999)
    assert "new names of threads were not kept" in notes(capped(made.write(path)))


@pytest.mark.slow
def test_more_threads_than_any_machine_runs(path):
    made = Recording().process().fight()
    pack = made.sample_packer()
    more = (pack(CODE, pid, pid, made.time + pid, HEAP, 1, 0, 1, 9, L1_LOAD, 0)
            for pid in range(1000, 540_000))
    result = capped(made.write(path, more))
    assert result["lines"] and "half a million threads" in notes(result)


def test_data_that_unpacks_without_end(path):
    made = Recording().process().fight()
    made.records += made.compressed([bytes([68]) * 0x4444 * 4000], piece=60000) * 999
    result = capped(made.write(path))
    assert result["lines"] and "10,000 times its size" in notes(result)


@pytest.mark.parametrize("kind", ["fifo", "device", "folder"])
def test_a_recorded_path_that_is_no_file_costs_only_names(path, tmp_path, kind):
    os.mkfifo(tmp_path / "fifo")
    target = {"fifo": tmp_path / "fifo", "device": "/dev/zero", "folder": tmp_path}[kind]
    made = Recording().process()
    made.mmap(100, CODE, 1 << 16, target, code=True)
    (line,) = capped(made.fight().write(path))["lines"]
    assert (line["verdict"], line["accesses"][0]["symbol"]) == ("false", None)


def test_a_cpu_number_and_a_chain_beyond_all_bounds(path):
    made = Recording([Event(fields=(*perfdata.C2C_FIELDS, "chain"))]).process()
    made.fight(chain=[CODE + depth for depth in range(8000)])
    made.sample(cpu=2**32 - 2, addr=HEAP, data_src=LOCAL_HITM)
    result = capped(made.write(path))
    (line,) = result["lines"]
    assert len(line["accesses"][0]["chains"][0]["frames"]) == 127
    assert line["local_hitm"] == 41 and "CPUs beyond the first 16384" in notes(result)


def hitms(made, places):
    """A HITM for each (ip, address)."""
    pack = made.sample_packer()
    return (pack(ip, 100, 100, made.time + number, address, 1, 0, 1, 9, LOCAL_HITM, 0)
            for number, (ip, address) in enumerate(places, 1))


@pytest.mark.slow
def test_a_line_with_more_rows_than_are_listed_keeps_the_heaviest(path):
    made = Recording().process().fight()
    made.write(path, hitms(made, ((CODE + 0x100 + number, HEAP) for number in range(17_000))))
    result = capped(path)
    (line,) = result["lines"]
    samples = [access["samples"] for access in line["accesses"]]
    assert (len(samples), samples.count(40), line["local_hitm"]) == (16384, 2, 17_040)
    assert "leave out 618 of their lightest rows, past 16384" in notes(result)


@pytest.mark.slow
def test_more_shared_lines_than_are_listed(path):
    made = Recording().process()
    made.write(path, hitms(made, ((CODE, HEAP + 64 * number) for number in range(66_000))))
    result = capped(path, "--show-all", "--stats")
    assert result["totals"]["shared_lines"] == 66_000
    assert "only the worst 65536 of 66000 lines" in notes(result)
    result = capped(path, "--show-all", "--stats", "--physid-mode")
    assert "only the worst 16384 of 66000 lines" in notes(result)


@pytest.mark.slow
def test_more_touched_lines_than_are_kept(path):
    made = Recording([Event(fields=("tid", "addr", "data_src"))]).process(heap_size=1 << 30).fight()
    pack = made.sample_packer()
    more = (pack(100, 100, HEAP + 64 * number, L1_LOAD) for number in range(1, 790_000))
    sieved, result = capped(made.write(path, more)), capped(path, "--show-all")
    assert [line["local_hitm"] for line in result["lines"]] == [40]
    assert (sieved["lines"], sieved["totals"]["evicted_lines"]) == (result["lines"], 0)
    assert result["totals"]["evicted_lines"] > 780_000 and "cold lines" in notes(result)


def test_more_addresses_than_are_kept(path):
    samples = (timer_sample(100, 100, 0, perfdata.START + (number + 1) * MILLISECOND,
                            HEAP + max(number - 9, 0) * 8) for number in range(66_000))
    result = capped(Recording([TIMER]).process().write(path, samples), "--physid-mode")
    assert result["addresses"][0]["samples"] == 10
    assert "leaves out 65535 samples on the rarest" in notes(result)


def test_the_rarest_chains_under_a_row_go_first(path):
    made = Recording([Event(fields=(*perfdata.C2C_FIELDS, "chain"))]).process()
    outer = made.words(*range(CODE, CODE + 126))
    for number in [*range(8000), *[20_000] * 5, *range(8000, 12_000)]:
        made.sample(addr=HEAP, data_src=LOCAL_HITM,
                    chain=made.words(127, CODE + 1000 + number) + outer)
    result = capped(made.write(path))
    ((access,),) = [line["accesses"] for line in result["lines"]]
    assert (access["samples"], access["chains"][0]["samples"]) == (12_005, 5)
    assert "the rarest callers under rows" in notes(result)


def test_the_threads_of_a_line_are_listed_once_and_in_order(path):
    made = Recording().process()
    for tid in 7, 9, 8, 7, 9:
        made.sample(tid=tid, ip=CODE + len(made.records), addr=HEAP, data_src=LOCAL_HITM)
    (line,) = report(made.write(path))["lines"]
    assert (line["tids"], line["pids"]) == ([7, 8, 9], [100])


def test_a_range_of_time_that_overflows(path):
    done = run("report", "--time", "18446744073.9,", Recording().write(path), status=2)
    assert "is not a time range" in done.err


@pytest.mark.slow
def test_thousands_of_readers_and_writers_of_a_line(path):
    made = Recording().process()
    for number in range(5000):
        made.fight(rounds=1, ip=CODE + number)
    assert "256 busiest readers and writers" in notes(capped(made.write(path), "--stats"))


def test_a_mapping_that_shifts_an_access_over_the_end_of_its_line(path):
    made = Recording([TIMER]).process()
    made.mmap(100, HEAP, 4096, "/dev/shm/odd", offset=62, shared=True, device=(0, 5), inode=1)
    samples = (timer_sample(100, 100 + number % 2, number % 2,
                            made.time + (number + 1) * MILLISECOND, HEAP) for number in range(40))
    (line,) = capped(made.write(path, samples))["lines"]
    assert [(access["offset"], access["size"]) for access in line["accesses"]] == [(62, 2)]


def test_unknown_records_leave_room_for_the_note_of_a_loss(path):
    made = Recording().process().fight()
    for kind in range(1000, 1100):
        made.add(kind)
    made.sideband(perfdata.LOST, made.words(1, 7), 100)
    text = notes(capped(made.write(path)))
    assert "Further notes" in text and "7 samples or other records were lost" in text


def test_more_cpus_than_any_machine_has(path):
    result = capped(Recording(cpus=100_000).process().fight().write(path))
    assert result["lines"] and "first 16384 CPUs" in notes(result)


def test_more_parts_than_are_read(path):
    result = capped(Recording().process().fight().write_directory(path, [[]] * 1025))
    assert result["lines"] and "first 1024 of its 1025 parts" in notes(result)


def test_more_compressed_parts_than_are_unpacked(path):
    made = Recording().process().fight()
    made.sample(addr=HEAP, data_src=LOCAL_HITM)
    sample = made.records.pop()
    frame = bytes.fromhex("28b52ffd 00 48")  # with a window of 512 KiB, as perf's lowest level has
    block = (len(sample) << 3).to_bytes(3, "little") + sample
    result = capped(made.write_directory(
        path, [[made.frame(perfdata.COMPRESSED, frame + block)]] * 1024))
    assert result["totals"]["local_hitm"] == 40 + 512
    assert "only 512 compressed parts" in notes(result)


def test_a_window_larger_than_is_unpacked(path):
    made = Recording().process().fight()
    made.add(perfdata.COMPRESSED, bytes.fromhex("28b52ffd 00 90 000000"))  # of 256 MiB
    result = capped(made.write(path))
    assert result["lines"] and "compression needs too much memory" in notes(result)


def test_more_events_than_are_read(path):
    made = Recording().process().fight()
    made.records += [made.frame(perfdata.ATTR, made.attr(made.events[0]))] * 65536
    path.write_bytes(made.piped())
    result = capped(path)
    assert result["lines"] and "first 65536 of its events" in notes(result)
    data = bytearray(Recording().write(path).read_bytes())
    struct.pack_into("<Q", data, 32, 65537 * (made.attr_size + 16))
    path.write_bytes(data)
    assert "over 65536 events" in run("report", path, status=1).err


def test_an_attr_beyond_all_bounds(path):
    error = run("report", Recording(attr_size=5000).write(path), status=1).err
    assert "5016 bytes" in error and "to 4096" in error
