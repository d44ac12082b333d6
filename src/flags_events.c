#include "src/flags.h"

const struct flag_group event_flags = {0};
