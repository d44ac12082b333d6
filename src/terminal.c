#include "src/terminal.h"

#include "src/crash.h"
#include "src/keys.h"

#include <curses.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

/* Buttons, drags, and reports in the form that has no limit on the column. */
#define MOUSE_ON "\033[?1000h\033[?1002h\033[?1006h"
#define MOUSE_OFF "\033[?1006l\033[?1002l\033[?1000l"

static FILE *open_keys(void)
{
    return isatty(STDIN_FILENO) ? stdin : fopen("/dev/tty", "re");
}

static void close_keys(FILE *keys)
{
    if (keys && keys != stdin)
        fclose(keys);
}

bool terminal_is_available(void)
{
    const char *type = getenv("TERM");
    FILE *keys =
        isatty(STDOUT_FILENO) && type && *type && strcmp(type, "dumb") != 0 ? open_keys() : NULL;
    bool is_available = keys;
    close_keys(keys);
    return is_available;
}

/* A capability without the delays in it, such as $<2>; empty if the terminal lacks it. */
static void append_capability(char *buffer, size_t size, const char *name)
{
    for (const char *at = tigetstr(name); at && *at; at += *at != '\0') {
        if (starts_with(at, "$<"))
            at += strcspn(at, ">");
        else
            append_text(buffer, size, "%c", *at);
    }
}

static void prepare_for_crash(const struct terminal *terminal)
{
    static const char *const capabilities[] = {"sgr0", "op", "cnorm", "rmkx", "rmcup"};
    char reset[256] = "";
    append_text(reset, sizeof(reset), "%s\r\n", terminal->reports_mouse ? MOUSE_OFF : "");
    slice_each (name, capabilities, COUNT_OF(capabilities))
        append_capability(reset, sizeof(reset), *name);
    crash_guard_set_reset(reset);
}

static SCREEN *open_screen(FILE *keys)
{
    /* Curses takes over Ctrl-Z unless it finds it ignored, and it would not pause the engine. */
    sighandler_t previous = signal(SIGTSTP, SIG_IGN);
    /* Over ssh or sudo the terminal's own description is often missing. */
    const char *const types[] = {NULL, "xterm", "vt100"};
    SCREEN *screen = NULL;
    slice_each (type, types, COUNT_OF(types))
        screen = screen ? screen : newterm(*type, stdout, keys);
    signal(SIGTSTP, previous);
    return screen;
}

/* So that Ctrl-S and Ctrl-Q are keys, and cannot seem to hang the screen. */
static void stop_flow_control(int fd)
{
    struct termios modes;
    if (tcgetattr(fd, &modes) != 0)
        return;
    modes.c_iflag &= ~(tcflag_t)IXON;
    tcsetattr(fd, TCSANOW, &modes);
    def_prog_mode();
}

bool terminal_init(struct terminal *terminal, struct error *error)
{
    *terminal = (struct terminal){.keys = open_keys()};
    if (!terminal->keys)
        return fail_errno(error, "cannot open the terminal");
    crash_guard_init(fileno(terminal->keys));
    terminal->screen = open_screen(terminal->keys);
    if (!terminal->screen) {
        crash_guard_deinit();
        close_keys(terminal->keys);
        return fail(error, "there is no description of this terminal; set TERM, or use --stdio");
    }
    prepare_for_crash(terminal);
    cbreak();
    noecho();
    nonl();
    stop_flow_control(fileno(terminal->keys));
    keys_prepare();
    idlok(stdscr, true);
    curs_set(0);
    return true;
}

void terminal_deinit(struct terminal *terminal)
{
    terminal_lend(terminal);
    crash_guard_deinit();
    delscreen(terminal->screen);
    close_keys(terminal->keys);
}

void terminal_lend(struct terminal *terminal)
{
    terminal_set_mouse(terminal, false);
    if (!isendwin())
        endwin();
    crash_guard_set_reset("");
}

bool terminal_is_in_background(const struct terminal *terminal)
{
    pid_t foreground = tcgetpgrp(fileno(terminal->keys));
    return foreground > 0 && foreground != getpgrp();
}

void terminal_take_back(struct terminal *terminal)
{
    prepare_for_crash(terminal);
    terminal_resize();
    refresh();
}

void terminal_set_mouse(struct terminal *terminal, bool is_wanted)
{
    is_wanted = is_wanted && tigetstr("kmous");
    if (is_wanted == terminal->reports_mouse)
        return;
    terminal->reports_mouse = is_wanted;
    prepare_for_crash(terminal);
    fputs(is_wanted ? MOUSE_ON : MOUSE_OFF, stdout);
    fflush(stdout);
}

void terminal_resize(void)
{
    struct winsize size;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row && size.ws_col)
        resize_term(size.ws_row, size.ws_col);
    clearok(curscr, true);
}
