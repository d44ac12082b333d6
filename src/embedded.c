#include "src/embedded.h"

#define EMBED(name, path)                                    \
    __asm__(".pushsection .rodata\n"                         \
            ".global " #name ", " #name "_end\n" #name ":\n" \
            ".incbin \"" path "\"\n" #name "_end:\n"         \
            ".byte 0\n"                                      \
            ".popsection")

EMBED(default_keymap, "keymaps/default");
EMBED(dark_theme, "themes/dark");
EMBED(demo_recording, "src/demo/recording.data");
EMBED(demo_names, "src/demo/names.tsv");
