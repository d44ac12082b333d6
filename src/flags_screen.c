#include "src/flags.h"

const struct flag_group screen_flags = {0};
