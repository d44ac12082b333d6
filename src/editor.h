/* The user's editor: $VISUAL, else $EDITOR, else vi. */
#pragma once

#include "src/words.h"

#include <sys/types.h>

/* The words that open the file at a line (0 for none). They need their deinit after a failure too.
 */
bool editor_words_init(struct word_list *words, const char *path, int line, struct error *error);
/* Starts it with no signal blocked, reading keys from `terminal_fd`. */
bool editor_start(const struct word_list *words, int terminal_fd, pid_t *pid, struct error *error);
