/* interner.h - one counted, read-only copy of each message that many jobs have in common. */
#ifndef CORE_JOBS_INTERNER_H
#define CORE_JOBS_INTERNER_H

#include "model/changes.h"

struct interner;

struct interner *interner_new(void);

/* It frees the copies too. */
void interner_free(struct interner *interner);

/* A reference to the copy of `message`. It is cheap if `message` is that copy already. */
void *intern(struct interner *interner, const void *message);
void intern_release(struct interner *interner, const void *copy);

/* The same of a packed message, which is unpacked only if it is new. NULL if it is malformed. */
void *intern_packed(struct interner *interner, const ProtobufCMessageDescriptor *type,
                    struct bytes packed);

/* They last as long as the copy. */
struct bytes intern_bytes(const struct interner *interner, const void *copy);

/* A number that no other copy has had or will have, unlike its address. */
uint64_t intern_serial(const struct interner *interner, const void *copy);

size_t interner_count(const struct interner *interner);

#endif
