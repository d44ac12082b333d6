"""The command language: config files, keymaps, themes, and the prompt."""
import os
import re

import pytest

from recordings import FIRST, SECOND, THIRD, many_lines, nth_line, three_lines, workbench
from support import ROOT, run
from terminal import wait_until

CLEAN = ("set keymap = vi\nset mouse = off\nset lines-columns = -trend +address\n"
         "bind generic X quit\nbind lines <C-w> watch\nbind generic # help\n"
         "color verdict-false 208/red default bold\n")


class Home:
    def __init__(self, base):
        self.folder, self.env = base / "linescope", {"XDG_CONFIG_HOME": str(base)}

    def write(self, name, text):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())

    def printed(self, *flags, status=0):
        done = run("--print-config", *flags, status=status, env={**os.environ, **self.env})
        done.lines = done.out.splitlines()
        return done


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path)


@pytest.mark.parametrize("text", [
    CLEAN, CLEAN.replace("\n", "\r\n"), CLEAN.replace("\n", "\r"), "\ufeff" + CLEAN, CLEAN.strip(),
    CLEAN.replace(" ", " \t ").replace("\n", "  \n\n  "), CLEAN.replace(" ", "\xa0"),
    CLEAN.replace("\n", " # it's mine\n# a comment\n"), CLEAN.replace(" = ", "="),
    CLEAN.replace(" =", ""), CLEAN.upper(), CLEAN.replace("vi", '"vi"').replace("color", "colour")])
def test_a_file_as_people_save_it(home, text):
    home.write("config", text)
    assert set(CLEAN.replace("#", "<Hash>").splitlines()) <= set(home.printed().lines)


@pytest.mark.parametrize("line, cause", [
    ("bnid generic x quit", "'bnid' is not one of bind, color, set and source"),
    ("quit", "'quit' is not one of"), ("bind generic x", "write: bind VIEW KEY ACTION"),
    ("bind nowhere x quit", "'nowhere' is neither a view nor generic"),
    ("bind generic xy quit", "'xy' is not a key"),
    ("bind generic <C-c> help", "<C-c> always quits"),
    ("bind generic x fly", "'fly' is not an action"), ("color bar 256 default", "'256' is not a"),
    ("color bra red default", "'bra' is not a style"), ("set theme", "write: set NAME = VALUE"),
    ("color bar red default loud", "'loud' is not an attribute"),
    ("set theme = pink", "'pink' is not a theme: dark high-contrast light mono"),
    ("set mouse = maybe", "'maybe' is neither on nor off"), ("set x = 1", "'x' is not a setting"),
    ("set lines-columns = data size", "'size' is not a column"),
    ("source gone", "gone: No such file"), ("source .", "not a regular file"),
    ('bind generic "x quit', "is not closed"), ("\033[2J", "'?[2J' is not one of")])
def test_a_bad_line_names_its_place_and_cause_and_the_rest_applies(home, line, cause):
    home.write("config", "bind generic X quit\n\nset ascii = on\n")
    good = home.printed()
    home.write("config", f"bind generic X quit\r\n{line}\r\nset ascii = on\r\n")
    done = home.printed(status=1)
    assert done.err.startswith(f"linescope: {home.folder}/config:2: ") and cause in done.err
    assert done.out == good.out and len(done.err.splitlines()) == 1


def test_no_config_on_purpose_and_by_mistake(home):
    plain = home.printed().out
    home.write("config", CLEAN)
    assert home.printed("--config", "/dev/null").out == plain
    (home.folder / "config").unlink()
    (home.folder / "config").symlink_to("moved")
    assert "config: No such file" in home.printed(status=1).err


@pytest.mark.parametrize("text, cause", [
    (CLEAN.encode("utf-16"), "save it as UTF-8"), ("#" * 2**20 + "\n", "larger than 1 MiB"),
    ("source config\n", "nested 8 deep"), ("source config\n" * 50, "at most 64 others"),
    ("\r" * 10**6 + "fly", "config:1000001: 'fly'")],
    ids=["utf-16", "large", "loop", "fan-out", "returns"])
def test_limits(home, text, cause):
    home.write("config", text)
    assert cause in home.printed(status=1).err


def test_a_fifo_is_not_waited_for(home):
    home.folder.mkdir()
    os.mkfifo(home.folder / "config")
    assert "not a regular file" in home.printed(status=1).err


def test_an_empty_variable_counts_as_unset(tmp_path):
    home = Home(tmp_path / ".config")
    home.env = {"XDG_CONFIG_HOME": "", "HOME": str(tmp_path)}
    home.write("config", "source my keys/more\n")
    home.write("my keys/more", "source last\n")
    home.write("my keys/last", "bind generic X quit\n")
    assert "bind generic X quit" in home.printed().lines


def test_flags_win_and_own_lines_outlast_a_keymap_or_theme(home):
    home.write("config", "bind generic h quit\ncolor key red default\n"
                         "set keymap vi\nset theme mono")
    lines = home.printed("--keymap", "emacs", "--theme", "Light", "--no-mouse").lines
    assert {"bind generic <C-n> move-down", "bind generic h quit", "color key red default",
            "color bar 32/blue default", "set mouse = off"} <= set(lines)
    assert "bind generic l scroll-right" not in lines


def test_own_keymaps_and_themes_lie_beside_the_config(home):
    home.write("keymaps/vi", "set keymap vi\nbind generic X quit\n")
    home.write("themes/sea", "set theme light\ncolor bar cyan default\nbind generic Y quit\n")
    done = home.printed("--keymap", "vi", "--theme", "sea", status=1)
    assert {"bind generic X quit", "bind generic l scroll-right", "color bar cyan default",
            "color key 25/blue default bold"} <= set(done.lines)
    assert "themes/sea:3: a theme only sets colours" in done.err
    assert "default emacs perf vi" in home.printed("--keymap", "nano", status=2).err


@pytest.mark.parametrize("keymap, theme", zip(sorted(os.listdir(ROOT / "keymaps")),
                                              sorted(os.listdir(ROOT / "themes")), strict=True))
def test_what_is_printed_reads_back_and_no_action_loses_its_key(home, keymap, theme):
    def actions(done):
        return {line.split()[3] for line in done.lines if line.startswith("bind")}
    done = home.printed("--keymap", keymap, "--theme", theme)
    assert actions(done) >= actions(home.printed())
    home.write("copy", done.out)
    assert home.printed("--config", home.folder / "copy").out == done.out


def test_bad_lines_show_on_the_screen(home, tmp_path):
    home.write("config", "bind generic x fly\nbind generic X view-pareto\nset what = 1\n")
    with workbench(three_lines(tmp_path), env=home.env, width=200) as screen:
        screen.wait_for("config:1: 'fly' is not an action", "further bad lines")
        screen.press("X")
        screen.wait_for("Cum", without=["fly"])
        screen.press("?")
        screen.wait_for("config:1: 'fly'", "config:3: 'what'")


@pytest.mark.parametrize("keymap, down, up, last, first, search, hint, help_key, help_line", [
    ("default", "Down", "k", "End", "Home", "/", "/ search", "h", "Down j Move down"),
    ("vi", "C-e", "k", "G", "g", "?", "K help", "K", "h Left Scroll the columns back"),
    ("emacs", "C-n", "C-p", "M->", "M-<", "C-s", "C-s search", "F1", "C-n Down j Move down"),
    ("perf", "Down", "Up", "End", "Home", "\\", "h help", "h", "i 7 Summary")])
def test_keymap(tmp_path, keymap, down, up, last, first, search, hint, help_key, help_line):
    with workbench(many_lines(tmp_path), "--keymap", keymap, height=40) as screen:
        screen.wait_for(hint)
        for keys, line in [([down, down], 2), ([up], 1), ([last], 59), ([first], 0),
                           ([search, nth_line(42), "Enter"], 42)]:
            screen.press(*keys)
            screen.wait_selected(nth_line(line))
        screen.press(help_key)
        screen.wait_for(help_line)


def codes(screen):
    """The attributes and colours on the screen, as tmux writes them."""
    return set(re.findall(r"[34]8;5;\d+|\d+", " ".join(
        re.findall(r"\x1b\[([\d;]*)m", screen.screen(True))))) - {"0", "39", "49"}


ATTRIBUTES = {"1", "2", "4", "7"}


@pytest.mark.parametrize("theme, of_256, of_8", [
    ("dark", {"33", "48;5;24"}, {"33", "46"}), ("light", {"38;5;124", "48;5;153"}, {"31", "46"}),
    ("high-contrast", {"38;5;226", "48;5;16"}, {"33", "40"}), ("mono", set(), set())])
@pytest.mark.parametrize("env", [{}, {"TERM": "screen"}, {"NO_COLOR": "1"}, {"TERM": "vt100"}],
                         ids=["256", "8", "NO_COLOR", "vt100"])
def test_theme(tmp_path, theme, of_256, of_8, env):
    with workbench(three_lines(tmp_path), "--theme", theme, env=env) as screen:
        screen.wait_for("false", "true", "Q quit")
        screen.wait_selected(FIRST)
        colours = codes(screen) - ATTRIBUTES
        wanted = of_256 if not env else of_8 if env.get("TERM") == "screen" else set()
        assert colours >= wanted and bool(colours) == bool(wanted)
        assert not env or not any(";" in code for code in colours)
        assert "7" in codes(screen) and not colours & {"90", "38;5;8"}
        if theme == "light":
            assert not colours & {"33", "36", "37"}


def test_keymap_and_theme_change_at_the_prompt(tmp_path):
    with workbench(three_lines(tmp_path)) as screen:
        screen.command("set keymap emacs")
        screen.wait_for("C-s search")
        screen.press("M-x", "set theme = mono", "Enter")
        wait_until(lambda: codes(screen) <= ATTRIBUTES, screen.screen)
        screen.command("set ascii on")
        wait_until(lambda: screen.screen().isascii(), screen.screen)


def wait_for_prompt(screen, text):
    wait_until(lambda: screen.screen().splitlines()[-1] == text, screen.screen)


def test_completion(tmp_path):
    (tmp_path / "my scripts").mkdir()
    (tmp_path / "my scripts/first").write_text("")
    with workbench(three_lines(tmp_path)) as screen:
        for typed, completed in [("SET th\tL\t", ":SET theme light"), ("coa\tt\t", ":coalesce tid"),
                                 ("sort -ver\t", ":sort -verdict"),
                                 ("bind par\tx view-su\t", ":bind pareto x view-summary"),
                                 ("source my\t\t", ":source my scripts/first"),
                                 ("object cl\t", ":object client"), ("nothing\t", ":nothing")]:
            screen.type(":" + typed)
            wait_for_prompt(screen, completed)
            screen.press("Escape")
        screen.type(":color verdict\t")
        screen.wait_for("verdict-false verdict-mixed verdict-true verdict-unknown :color verdict-")
        screen.type("\t\t")
        wait_for_prompt(screen, ":color verdict-mixed")


def test_history_and_editing(tmp_path):
    with workbench(three_lines(tmp_path)) as screen:
        screen.type(":pid 100\r/false\r:pid 200\r:draft")
        for keys, line in [(["Up"], ":pid 200"), (["Up", "Up"], ":pid 100"),
                           (["Down", "Down"], ":draft"),
                           (["C-a", "DC", "界", "C-e", "s"], ":界rafts"),
                           (["Left", "Left", "C-k", " x", "C-w", "BSpace"], ":界raf"),
                           ([" z", "M-b", "M-b", "a", "M-f", "b"], ":a界rafb z"),
                           (["Escape", "/", "Up"], "/false")]:
            screen.press(*keys)
            wait_for_prompt(screen, line)


def test_a_sourced_script_takes_every_command(tmp_path):
    (tmp_path / "script").write_text("move-last\nopen\nfly\nclose\nfilter !true  # why\n"
                                     "export one.csv\nview-pareto\nexport two.csv\n")
    with workbench(three_lines(tmp_path)) as screen:
        screen.command("source script")
        screen.wait_for("Cum", "script:3: 'fly' is not a command", "Wrote two.csv")
    lines = (tmp_path / "one.csv").read_text()
    assert FIRST in lines and THIRD in lines and SECOND not in lines
