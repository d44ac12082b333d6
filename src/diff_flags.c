#include "src/flags.h"

const struct flag_group diff_flags = {0};
