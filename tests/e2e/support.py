"""Running the built program, and the programs that it is checked against."""
import glob
import json
import os
import resource
import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("LINESCOPE_BUILD", ROOT / "build"))
LINESCOPE = BUILD / "linescope"
SANITIZER = os.environ.get("LINESCOPE_SANITIZER")
TIMEOUT = 120


def memory_cap():
    """For `preexec_fn`: 1 GiB of data. A sanitizer's shadow memory leaves no room for a cap."""
    if not SANITIZER:
        resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))


def run(*arguments, status=0, program=LINESCOPE, **options):
    """Runs linescope, checks its exit status, and gives the finished process."""
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    done = subprocess.run([str(program), *map(str, arguments)], capture_output=True,
                          timeout=TIMEOUT, **options)
    done.out = done.stdout.decode(errors="replace")
    done.err = done.stderr.decode(errors="replace")
    assert status in (done.returncode, None), done.err
    return done


def report(*arguments, **options):
    """The JSON report, which must be strict JSON."""
    def refuse(constant):
        raise AssertionError(f"{constant} is not JSON")
    return json.loads(run("report", "--json", *arguments, **options).stdout,
                      parse_constant=refuse)


def notes(result):
    return " ".join(result["notes"])


def cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def find_perf():
    """A perf that runs: Ubuntu's wrapper refuses a kernel that it was not built for."""
    for path in [shutil.which("perf"), *sorted(glob.glob("/usr/lib/linux-tools/*/perf"))]:
        if path and subprocess.run([path, "version"], capture_output=True).returncode == 0:
            return path
    return None
