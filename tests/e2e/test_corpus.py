"""Recordings from real hardware, against the counts that come with them."""
import csv
import os
from pathlib import Path

import pytest

from support import ROOT, notes, report, run

CORPUS = ROOT / os.environ.get("CORPUS", "../shared/corpus")
if not (CORPUS / "expected.tsv").exists():
    pytest.skip(f"no corpus in {CORPUS}; set CORPUS to its folder", allow_module_level=True)

ROWS = list(csv.DictReader((CORPUS / "expected.tsv").read_text().splitlines(), delimiter="\t"))
COUNTS = ["samples", "loads", "stores", "locked", "local_hitm", "remote_hitm", "shared_lines"]
each_file = pytest.mark.parametrize("row", ROWS, ids=lambda row: Path(row["file"]).name)


@each_file
def test_counts(row):
    result = report(CORPUS / row["file"])
    expected = {key: int(row[key]) for key in COUNTS if row[key]}
    assert {key: result["totals"][key] for key in expected} == expected
    assert result["evidence"] == ("hardware" if row["loads"] else "none")
    assert result["lines"] or result["notes"]
    for alarm in "damaged", "cut short", "unknown to this version", "out of order":
        assert alarm not in notes(result)


@each_file
def test_text_report_from_a_pipe(row):
    done = run("report", "-", input=(CORPUS / row["file"]).read_bytes())
    assert f" {row['samples']} samples" in done.out.splitlines()[0]


def test_the_ring_with_hardly_any_hitm():
    first, second = report(CORPUS / "low-latency-lob/c2c_ring.data")["lines"]
    assert (first["address"], first["basis"], first["hitm"]) == ("0x624b89b17180", "hitm", 2)
    assert (first["loads"], first["stores"], second["hitm"]) == (26, 99, 1)
    assert first["verdict"] == "true"  # all its threads use offset 0


def test_a_hardware_trace_is_said_to_be_unread():
    result = report(CORPUS / "perf_data_converter/perf.data.intel_pt-4.14")
    assert "AUX data), which is not read" in notes(result)
