"""run.py FOLDER SECONDS NAME...: seeds the fuzz targets in a folder, and runs each in turn."""
import os
import re
import subprocess
import sys
from pathlib import Path

import seeds

LONGEST_INPUT = dict(perfdata=8192, decode=600, config=2048, perf_map=2048, spec=512,
                     expression=512)
QUIET_TARGET = 3


def fuzz(folder, seconds, name):
    """The corpus stays for the next run. False after a finding."""
    program, corpus, log = (folder / f"fuzz_{name}{end}" for end in ("", ".corpus", ".log"))
    scratch = program.with_suffix(".scratch")
    corpus.mkdir(exist_ok=True)
    scratch.mkdir(exist_ok=True)
    for number, seed in enumerate(getattr(seeds, name)(scratch)):
        (corpus / f"seed-{number}").write_bytes(seed)

    with open(log, "wb") as output:
        child = subprocess.Popen(
            [program, corpus, f"-max_total_time={seconds}", f"-max_len={LONGEST_INPUT[name]}",
             "-timeout=60", "-rss_limit_mb=1024", f"-close_fd_mask={QUIET_TARGET}",
             f"-artifact_prefix={program}."], stdin=subprocess.DEVNULL, stdout=output,
            stderr=output, env={"ASAN_OPTIONS": "quarantine_size_mb=64",
                                "UBSAN_OPTIONS": "print_stacktrace=1", **os.environ})
        _, status, usage = os.wait4(child.pid, 0)
    text = log.read_text(errors="replace")
    progress = list(re.finditer(r"^#(\d+)\t.* cov: (\d+) .*", text, re.MULTILINE))
    runs, edges = progress[-1].groups() if progress else (0, 0)
    print(f"{name}: {runs} runs, {edges} edges, {usage.ru_utime + usage.ru_stime:.0f} s of CPU",
          flush=True)
    if status:
        print(text[progress[-1].end() if progress else 0:], flush=True)
    return not status


if __name__ == "__main__":
    folder, seconds, *names = sys.argv[1:]
    sys.exit(not all([fuzz(Path(folder).resolve(), seconds, name) for name in names]))
