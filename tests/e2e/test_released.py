"""What users stored with a release opens with the same results. These files never change."""
import json
from pathlib import Path

import pytest

from support import report

RELEASED = Path(__file__).parent / "released"


def assert_holds(expected, found, where="report"):
    """Keys may have been added since."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert_holds(value, found[key], f"{where}.{key}")
    elif isinstance(expected, list):
        assert len(expected) == len(found), where
        for index, value in enumerate(expected):
            assert_holds(value, found[index], f"{where}[{index}]")
    else:
        assert found == pytest.approx(expected), where


@pytest.mark.parametrize("name", ["timer", "watchpoints"])
def test_recording(name, tmp_path):
    expected = json.loads((RELEASED / f"{name}.json").read_text())
    assert expected["lines"]
    assert_holds(expected, report("--symfs", tmp_path, RELEASED / f"{name}.data"))
