/* interner.h - one counted, read-only copy of each message that many jobs have in common. */
#ifndef CORE_INTERNER_H
#define CORE_INTERNER_H

struct interner;

struct interner *interner_new(void);
void interner_free(struct interner *interner);

/* A reference to the copy of `message`. It is cheap if `message` is that copy already. */
void *intern(struct interner *interner, const void *message);
void intern_release(struct interner *interner, const void *copy);

#endif
