"""A real terminal for the workbench: a tmux server of its own."""
import shlex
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

    def __init__(self, command, width=80, height=24, cwd=None, locale="C.UTF-8"):
        self.folder = tempfile.TemporaryDirectory()
        self.status_file = Path(self.folder.name, "status")
        if not isinstance(command, str):
            command = shlex.join(map(str, command))
        script = (f"trap : INT; export LC_ALL={locale}; {command}; "
                  f"echo $? >{self.status_file}.new; mv {self.status_file}.new {self.status_file}; "
                  "exec cat")
        self.tmux("set", "-g", "status", "off", ";", "set", "-s", "escape-time", "0", ";",
                  "new-session", "-d", "-x", width, "-y", height, "-c", cwd or self.folder.name,
                  "sh", "-c", script)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.tmux("kill-server")
        self.folder.cleanup()

    def tmux(self, *arguments):
        server = ["tmux", "-u", "-f", "/dev/null", "-S", f"{self.folder.name}/socket"]
        return subprocess.run([*server, *map(str, arguments)], check=True, capture_output=True,
                              encoding="utf-8", errors="replace").stdout

    def screen(self, with_styles=False):
        return self.tmux("capture-pane", "-p", *(["-e"] if with_styles else []))

    def press(self, *keys):
        for key in keys:
            self.tmux("send-keys", key)
            if key == "Escape":
                time.sleep(0.1)  # or it would start an escape sequence with the next key

    def command(self, line):
        self.tmux("send-keys", "-l", "--", f":{line}")
        self.press("Enter")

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
