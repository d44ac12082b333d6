"""`make bench` times things, so the suite checks only that it starts."""
import os
import subprocess
import sys

from support import ROOT


def test_it_needs_nothing_beyond_python_itself():
    subprocess.run([sys.executable, "-B", "-S", "-c", "import bench"], cwd=ROOT / "tests/bench",
                   env=os.environ | {"PYTHONPATH": str(ROOT / "tests/e2e")}, check=True)
