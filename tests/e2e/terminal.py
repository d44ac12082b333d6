"""A real terminal for the workbench: a tmux server of its own."""
import contextlib
import os
import shlex
import signal
import subprocess
import tempfile
import time
from pathlib import Path

PATIENCE = 20


def wait_until(condition, describe):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, describe()
        time.sleep(0.02)
    return result


class Terminal:
    """Runs a command, given as words or as a line for the shell, until the `with` ends."""

    def __init__(self, command, width=80, height=24, cwd=None, locale="C.UTF-8", env=None):
        self.folder = tempfile.TemporaryDirectory()
        self.status_file = Path(self.folder.name, "status")
        if not isinstance(command, str):
            command = shlex.join(map(str, command))
        variables = {"LC_ALL": locale, "TERM": "tmux-256color", "NO_COLOR": "", **(env or {})}
        exports = shlex.join(f"{name}={value}" for name, value in variables.items())
        script = (f"trap : INT QUIT; export {exports}; {command}; "
                  f"echo $? >{self.status_file}.new; mv {self.status_file}.new {self.status_file}; "
                  "exec cat")
        self.tmux("set", "-g", "status", "off", ";", "set", "-s", "escape-time", "0", ";",
                  "new-session", "-d", "-x", width, "-y", height, "-c", cwd or self.folder.name,
                  "sh", "-c", script)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        # A real hang-up also sends SIGCONT, which can leave LeakSanitizer spinning at exit.
        with contextlib.suppress(subprocess.CalledProcessError, ProcessLookupError, ValueError):
            os.killpg(int(self.state("pane_pid")), signal.SIGHUP)
        with contextlib.suppress(subprocess.CalledProcessError):
            self.hang_up()
        self.folder.cleanup()

    def hang_up(self):
        self.tmux("kill-server")

    def tmux(self, *arguments):
        server = ["tmux", "-u", "-f", "/dev/null", "-S", f"{self.folder.name}/socket"]
        return subprocess.run([*server, *map(str, arguments)], check=True, capture_output=True,
                              encoding="utf-8", errors="replace").stdout

    def screen(self, with_styles=False):
        return self.tmux("capture-pane", "-p", *(["-e"] if with_styles else []))

    def press(self, *keys):
        for key in keys:
            self.tmux("send-keys", "--", key)
            if key == "Escape":
                time.sleep(0.1)  # or it would start an escape sequence with the next key

    def command(self, line):
        self.type(f":{line}\r")

    def type(self, text):
        data = text if isinstance(text, bytes) else text.encode()
        for start in range(0, len(data), 500):
            self.tmux("send-keys", "-H", *data[start:start + 500].hex(" ").split())

    def mouse(self, button, column, row, ending="M"):
        self.type(f"\033[<{button};{column + 1};{row + 1}{ending}")

    def click(self, text):
        """Clicks on the first place that shows the text."""
        lines = self.wait_for(text).splitlines()
        row = next(number for number, line in enumerate(lines) if text in line)
        for ending in "Mm":
            self.mouse(0, lines[row].index(text), row, ending)

    def state(self, *names):
        """What tmux knows of the terminal, such as alternate_on."""
        return self.tmux("display", "-p", " ".join(f"#{{{name}}}" for name in names)).strip()

    def selected(self):
        return next((line for line in self.screen().splitlines() if line.startswith("▸")), "")

    def wait_selected(self, text):
        wait_until(lambda: text in self.selected(), lambda: f"{text}:\n{self.screen()}")

    def wait_for_order(self, *texts):
        def in_order():
            places = [self.screen().find(text) for text in texts]
            return min(places) >= 0 and places == sorted(places)
        wait_until(in_order, lambda: f"{texts}:\n{self.screen()}")

    def resize(self, width, height):
        self.tmux("resize-window", "-x", width, "-y", height)

    def wait_for(self, *texts, without=()):
        """Gives the screen once it holds all the texts, wherever its lines happen to break."""
        def matching_screen():
            screen = self.screen()
            flowed = " ".join(screen.split())
            return (all(text in flowed for text in texts)
                    and not any(text in flowed for text in without) and screen)
        return wait_until(matching_screen, lambda: f"{texts} without {without}:\n{self.screen()}")

    def is_running(self):
        return not self.status_file.exists()

    def exit_status(self):
        wait_until(self.status_file.exists, self.screen)
        return int(self.status_file.read_text())
