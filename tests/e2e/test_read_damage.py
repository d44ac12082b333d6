"""Files that are cut short, unfinished, or no recordings at all."""
import gzip
import itertools
import lzma
import os

import pytest

import perfdata
from perfdata import COMPRESSED, COMPRESSED2, Recording
from support import LINESCOPE, notes, report, run

SIDEBAND = 3


@pytest.fixture
def path(tmp_path):
    return tmp_path / "perf.data"


def samples_within(made, size):
    ends = list(itertools.accumulate(map(len, made.records)))
    return sum(end <= size for end in ends[SIDEBAND:])


def test_cut_within_the_header(path):
    made = Recording().process().fight()
    whole = made.write(path).read_bytes()
    for size in [8, 15, 16, 40, 71, 72, 103, 104, 112, 200, len(made.header(0)) - 1]:
        path.write_bytes(whole[:size])
        assert "cut short" in run("report", path, status=1).err, size


@pytest.mark.parametrize("order", "<>")
def test_cut_anywhere_after_the_header(path, order):
    made = Recording(order=order).process().fight(rounds=3)
    whole, start = made.write(path).read_bytes(), len(made.header(0))
    for size in [*range(start, len(whole), 44), len(whole) - 1]:
        path.write_bytes(whole[:size])
        result = report(path)
        assert result["totals"]["samples"] == samples_within(made, size - start), size
        assert "cut short" in notes(result), size


def test_a_pipe_that_breaks_off(path):
    made = Recording().process().fight(rounds=3)
    whole = made.piped()
    start = len(whole) - sum(map(len, made.records))
    for size in range(21, len(whole), 56):
        result = report("-", input=whole[:size])
        assert result["totals"]["samples"] == samples_within(made, size - start), size
        assert "cut short" in notes(result), size


def test_a_pipe_that_breaks_off_within_a_payload():
    made = Recording().process().fight()
    made.add(perfdata.AUX_DATA, made.pack("3Q4I", 4096, 0, 0, 0, 100, 0, 0))
    result = report("-", input=made.piped() + bytes(100))
    assert result["totals"]["samples"] == 80
    assert "cut short" in notes(result)


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("missing, samples", [(0, 80), (5, 79)])
def test_killed_recorder(path, missing, samples, order):
    made = Recording(order=order).process().fight()
    data = made.header(0) + b"".join(made.records)
    path.write_bytes(data[:len(data) - missing])
    result = report(path)
    assert result["totals"]["samples"] == samples
    assert result["lines"][0]["verdict"] == "false"
    assert "recorder was killed" in notes(result)
    assert "recorder was killed" in " ".join(run("report", path).out.split())


def test_a_finished_file_without_records_is_not_called_cut(path):
    result = report(Recording().write(path))
    assert (result["totals"]["samples"], result["machine"]["host"]) == (0, "testhost")
    assert "holds no samples" in notes(result) and "cut short" not in notes(result)


@pytest.mark.parametrize("kind", [COMPRESSED, COMPRESSED2])
def test_cut_within_compressed_records(path, kind):
    made = Recording().process().fight()
    first = made.compressed(made.records, kind)
    made.records = []
    second = made.compressed(made.fight().records, kind)
    path.write_bytes(made.header(0) + b"".join(first + second)[:-20])
    result = report(path)
    assert result["totals"]["samples"] == 80
    assert "cut short" in notes(result)


def test_damaged_compressed_data(path):
    made = Recording().process().fight()
    made.add(COMPRESSED, b"this is not zstd")
    result = report(made.write(path))
    assert result["totals"]["samples"] == 80
    assert "compressed data is damaged" in notes(result)


def test_a_cut_part_costs_a_directory_nothing_else(path):
    made = Recording().process().fight()
    samples, made.records = made.records[SIDEBAND:], made.records[:SIDEBAND]
    result = report(made.write_directory(path, [[*samples[:9], samples[9][:-1]], samples[10:]]))
    assert result["totals"]["samples"] == 79
    assert "cut short" in notes(result)


def test_a_hole_of_zeroes_ends_the_reading(path):
    made = Recording().process().fight()
    made.records.append(bytes(4096))
    result = report(made.fight().write(path))
    assert result["totals"]["samples"] == 80
    assert "a record there is damaged" in notes(result)


def test_a_short_sample_is_left_out(path):
    made = Recording().process()
    made.add(perfdata.SAMPLE, bytes(16))
    result = report(made.fight().write(path))
    assert result["totals"]["loads"] == 40
    assert "1 damaged record was left out" in notes(result)


@pytest.mark.parametrize("feature", [2, 3, 7, 11, 12, 13, 14, 22])
def test_a_damaged_feature_costs_no_sample(path, feature):
    made = Recording().process().fight()
    made.features[feature] = made.features.get(feature, made.pack("IHH", 9, 0, 900) * 2)[:-3]
    result = report(made.write(path))
    assert result["totals"]["local_hitm"] == 40
    assert f"section {feature} is damaged" in notes(result)


@pytest.mark.parametrize("data, kind", [
    (b"", "empty"), (b"# Samples: 4K of event 'cycles'\n", "text"),
    (b"hi", "text"), (b"#!/bin/sh\n", "a script"), (bytes(range(200)), "binary data"),
    (gzip.compress(b"PERFILE2"), "gzip"), (lzma.compress(b"PERFILE2"), "xz"),
    (b"PERFFILE" + bytes(200), "before Linux 3.3"),
    (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS")],
    ids=lambda value: value if isinstance(value, str) else "")
def test_a_stranger_is_named(path, data, kind):
    path.write_bytes(data)
    for done in run("report", path, status=1), run("report", "-", input=data, status=1):
        assert kind in done.err and "not a recording" in done.err
        assert not done.out


def test_other_things_that_are_no_recording(path):
    assert "No such file" in run("report", path, status=1).err
    assert "a directory" in run("report", path.parent, status=1).err
    assert "a device" in run("report", os.devnull, status=1).err
    assert "an ELF program" in run("report", LINESCOPE, status=1).err
    path.write_bytes(perfdata.zstd(b"PERFILE2"))
    assert "zstd data; unpack it" in run("report", path, status=1).err
