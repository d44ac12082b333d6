#!/usr/bin/python3
"""Runs a command in tmux, presses keys, and draws the screen as a PNG.

    doc/screenshot.py out.png --wait 'false sharing' --key Enter -- build/linescope demo

It needs tmux, Pillow and the DejaVu fonts.
"""
import argparse
import re
import subprocess
import tempfile
import time
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from PIL import Image, ImageDraw, ImageFont

Colour = tuple[int, int, int]

FONT_SIZE, CELL_WIDTH, CELL_HEIGHT, BORDER = 15, 9, 18, 8
PATIENCE_SECONDS = 30
# xterm's cube, and the Tango palette that many terminals start with.
CUBE_LEVELS = (0, 95, 135, 175, 215, 255)
PALETTE = ("2e3436 cc0000 4e9a06 c4a000 3465a4 75507b 06989a d3d7cf "
           "555753 ef2929 8ae234 fce94f 729fcf ad7fa8 34e2e2 eeeeec").split()


@dataclass(frozen=True)
class Scheme:
    foreground: Colour
    background: Colour
    brightens: bool


SCHEMES = {"dark": Scheme((220, 220, 215), (24, 26, 30), True),
           "light": Scheme((30, 32, 36), (255, 255, 255), False)}


@dataclass(frozen=True)
class Pen:
    foreground: int | None = None
    background: int | None = None
    bold: bool = False
    dim: bool = False
    underline: bool = False
    reverse: bool = False


def apply_codes(pen: Pen, text: str) -> Pen:
    switches = {1: "bold", 2: "dim", 4: "underline", 7: "reverse"}
    codes = iter(int(code or 0) for code in text.split(";"))
    for code in codes:
        side = "foreground" if code // 10 in (3, 9) else "background"
        if code == 0:
            pen = Pen()
        elif code in switches:
            pen = replace(pen, **{switches[code]: True})
        elif code in (38, 48):
            next(codes)
            pen = replace(pen, **{side: next(codes)})
        elif code in (39, 49):
            pen = replace(pen, **{side: None})
        elif code >= 30:
            pen = replace(pen, **{side: code % 10 + 8 * (code >= 90)})
    return pen


def cells(capture: str) -> Iterator[tuple[int, int, str, Pen]]:
    """The row, column, character and pen of each cell of `tmux capture-pane -e`."""
    pen, row, column = Pen(), 0, 0
    for codes, character in re.findall(r"\x1b\[([\d;]*)m|(.)", capture, re.DOTALL):
        if not character:
            pen = apply_codes(pen, codes)
        elif character == "\n":
            row, column = row + 1, 0
        else:
            yield row, column, character, pen
            column += 1 + (unicodedata.east_asian_width(character) in "WF")


def colour_of(number: int | None, default: Colour, brightens: bool) -> Colour:
    if number is None:
        return default
    if number < 16:
        red, green, blue = bytes.fromhex(PALETTE[number | 8 * brightens])
    elif number < 232:
        red, green, blue = (CUBE_LEVELS[(number - 16) // unit % 6] for unit in (36, 6, 1))
    else:
        red = green = blue = 8 + 10 * (number - 232)
    return red, green, blue


def colours_of(pen: Pen, scheme: Scheme) -> tuple[Colour, Colour]:
    ink = colour_of(pen.foreground, scheme.foreground, scheme.brightens)
    paper = colour_of(pen.background, scheme.background, False)
    if pen.dim:
        red, green, blue = ((3 * a + 2 * b) // 5 for a, b in zip(ink, paper))
        ink = red, green, blue
    return (paper, ink) if pen.reverse else (ink, paper)


def draw(capture: str, width: int, height: int, scheme: Scheme) -> Image.Image:
    fonts = [ImageFont.truetype(f"DejaVuSansMono{weight}.ttf", FONT_SIZE)
             for weight in ("", "-Bold")]
    image = Image.new("RGB", (width * CELL_WIDTH + 2 * BORDER, height * CELL_HEIGHT + 2 * BORDER),
                      scheme.background)
    canvas = ImageDraw.Draw(image)
    for row, column, character, pen in cells(capture):
        ink, paper = colours_of(pen, scheme)
        left, top = BORDER + column * CELL_WIDTH, BORDER + row * CELL_HEIGHT
        right, bottom = left + CELL_WIDTH - 1, top + CELL_HEIGHT - 1
        canvas.rectangle((left, top, right, bottom), paper)
        # Terminals draw the block elements themselves, so that they join.
        if "▁" <= character <= "█":
            eighths = ord(character) - ord("▁") + 1
            canvas.rectangle((left, bottom + 1 - CELL_HEIGHT * eighths // 8, right, bottom), ink)
        elif "▉" <= character <= "▏":
            eighths = ord("▏") - ord(character) + 1
            canvas.rectangle((left, top, left + CELL_WIDTH * eighths // 8 - 1, bottom), ink)
        else:
            canvas.text((left, top), character, ink, fonts[pen.bold])
        if pen.underline:
            canvas.line((left, bottom - 1, right, bottom - 1), ink)
    return image


def wait_for(text: str, screen: Callable[[], str]) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while text not in screen():
        if time.monotonic() > deadline:
            raise SystemExit(f"screenshot.py: '{text}' did not appear on:\n{screen()}")
        time.sleep(0.05)


def capture(command: list[str], steps: list[tuple[str, str]], width: int, height: int) -> str:
    with tempfile.TemporaryDirectory() as folder:
        def tmux(*words: str) -> str:
            return subprocess.run(["tmux", "-u", "-f", "/dev/null", "-S", f"{folder}/socket",
                                   *words], check=True, capture_output=True,
                                  encoding="utf-8").stdout

        tmux("set", "-g", "status", "off", ";", "new-session", "-d", "-x", str(width),
             "-y", str(height), "env", "-u", "NO_COLOR", "LC_ALL=C.UTF-8", "TERM=tmux-256color",
             f"XDG_CONFIG_HOME={folder}", *command)
        try:
            for kind, value in steps:
                if kind == "key":
                    tmux("send-keys", "--", value)
                else:
                    wait_for(value, lambda: tmux("capture-pane", "-p"))
            return tmux("capture-pane", "-p", "-e", "-N")
        finally:
            tmux("kill-server")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("output")
    parser.add_argument("command", nargs="+")
    parser.add_argument("--width", type=int, default=80)
    parser.add_argument("--height", type=int, default=24)
    parser.add_argument("--scheme", choices=SCHEMES, default="dark", help="the terminal's colours")
    parser.add_argument("--key", dest="steps", action="append", type=lambda key: ("key", key),
                        metavar="KEY", help="press a key, as tmux names it")
    parser.add_argument("--wait", dest="steps", action="append", type=lambda text: ("wait", text),
                        metavar="TEXT", help="wait until the screen shows this")
    options = parser.parse_args()
    screen = capture(options.command, options.steps or [], options.width, options.height)
    draw(screen, options.width, options.height, SCHEMES[options.scheme]).save(options.output)


if __name__ == "__main__":
    main()
