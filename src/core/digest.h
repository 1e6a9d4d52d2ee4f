/* digest.h - SHA-256, as the identity of things that several users' jobs may share. */
#ifndef CORE_DIGEST_H
#define CORE_DIGEST_H

#include <glib.h>
#include <stdint.h>

struct digest {
    uint8_t bytes[32];
};

struct digest digest_of(const void *bytes, size_t length);

/* A table keyed by digests, whose values each begin with their key and are freed with free(). */
GHashTable *digest_table_new(void);

#endif
