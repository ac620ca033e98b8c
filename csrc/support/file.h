/* Whole files. A path of "-" means standard input or output. */
#pragma once

#include "support/text.h"

enum { MAX_FILE_SIZE = 256 << 20 };

/* Appends the file to `out`. Returns 0, or an errno value: EFBIG past MAX_FILE_SIZE. */
int read_file(const char *path, Text *out);
/* Replaces a regular file, through any symbolic links, so that it is always whole and nothing else is left behind.
 * Devices and pipes are written in place. Returns 0, or an errno value. */
int write_file(const char *path, const void *bytes, size_t size);
