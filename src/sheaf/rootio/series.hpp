#pragma once

#include <RVersion.h>

/// Whether this is ROOT 6.40 and not 6.36. Only the files of this folder ask.
#define SHEAF_ROOT_640 (ROOT_VERSION_CODE >= ROOT_VERSION(6, 40, 0))
