/* Files that the binary carries inside. Each is followed by a NUL. */
#pragma once

#define EMBEDDED_FILE(name) extern const char name[], name##_end[]

EMBEDDED_FILE(default_keymap);
EMBEDDED_FILE(dark_theme);
EMBEDDED_FILE(demo_recording);
EMBEDDED_FILE(demo_names);
