#pragma once

#include "engine/system.h"
