/* keys.h - a table of strings by name, for what tasks tell each other. A zeroed one is empty. */
#ifndef MPI_KEYS_H
#define MPI_KEYS_H

struct keys {
    void *tree;
};

void keys_free(struct keys *keys);
void keys_put(struct keys *keys, const char *name, const char *value);

/* NULL if there is none. Valid until that name is put again. */
const char *keys_get(const struct keys *keys, const char *name);

#endif
