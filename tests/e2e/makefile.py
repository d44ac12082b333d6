"""The Makefile's targets, on the program that is already built."""
import os

from support import LINESCOPE, ROOT, run


def make(build, *words, folder=ROOT, status=0, **variables):
    """Runs make with a build folder of its own, which has the program and never remakes it."""
    build.mkdir(exist_ok=True)
    if not (build / "linescope").exists():
        (build / "linescope").symlink_to(LINESCOPE)
    outer = ("MAKEFLAGS", "MFLAGS", "MAKELEVEL", "PREFIX", "DESTDIR", "ZSHDIR")
    environment = {name: value for name, value in os.environ.items() if name not in outer}
    return run("-s", "-o", build / "linescope", f"BUILD={build}", "BUILD_NOW=true", "PACKAGES=true",
               *words, program="make", cwd=folder, env=environment | variables, status=status)
