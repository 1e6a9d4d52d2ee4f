/* random.h - bytes that nobody can guess. */
#ifndef BASE_RANDOM_H
#define BASE_RANDOM_H

#include <stddef.h>

/* At most 256 bytes. Aborts on a kernel that has none to give. */
void random_fill(void *bytes, size_t length);

#endif
