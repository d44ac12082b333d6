#include "src/terminal.h"

#include <curses.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { ESCAPE_DELAY_MS = 15, DELETE = 127 };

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

bool terminal_init(struct terminal *terminal, struct error *error)
{
    *terminal = (struct terminal){.keys = open_keys()};
    if (!terminal->keys)
        return fail_errno(error, "cannot open the terminal");
    /* Over ssh or sudo the terminal's own description is often missing. */
    terminal->screen = newterm(NULL, stdout, terminal->keys);
    if (!terminal->screen)
        terminal->screen = newterm("xterm", stdout, terminal->keys);
    if (!terminal->screen) {
        close_keys(terminal->keys);
        return fail(error, "there is no description of this terminal; set TERM, or use --stdio");
    }
    cbreak();
    noecho();
    nonl();
    keypad(stdscr, true);
    nodelay(stdscr, true);
    set_escdelay(ESCAPE_DELAY_MS);
    curs_set(0);
    return true;
}

void terminal_deinit(struct terminal *terminal)
{
    endwin();
    delscreen(terminal->screen);
    close_keys(terminal->keys);
}

int terminal_read_key(void)
{
    wint_t key;
    int kind = get_wch(&key);
    if (kind == ERR)
        return 0;
    if (kind == KEY_CODE_YES)
        return key == KEY_ENTER ? '\r' : -(int)key;
    if (key == DELETE || key == '\b')
        return -KEY_BACKSPACE;
    return key == '\n' ? '\r' : (int)key;
}

void terminal_resize(void)
{
    struct winsize size;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row && size.ws_col)
        resize_term(size.ws_row, size.ws_col);
    clearok(curscr, true);
}
