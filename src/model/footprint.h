/* footprint.h - the limits on a job's paths, and bounded sets of those that it names. */
#ifndef MODEL_FOOTPRINT_H
#define MODEL_FOOTPRINT_H

#include <stdbool.h>

#include "base/arena.h"
#include "model/call.pb-c.h"

enum {
    FOOTPRINT_MOST_NAMED = 64,    /* in one set */
    FOOTPRINT_LONGEST_PATH = 512, /* a longer one is kept as a prefix */
    FOOTPRINT_USES = OWN_PATH__USE__ERROR + 1,
};

/* Puts the paths that the edits give in the batch. False if they give none. */
bool footprint_apply_edits(Batch *batch, const ActOnJobs *act);

/* Starts as {0}. Past its bound, paths give way to the folders that hold them, deepest first. */
struct path_set {
    NamedPath items[FOOTPRINT_MOST_NAMED];
    size_t count;
    size_t most_depth; /* 0 until it has been full */
};

void path_set_add(struct path_set *set, const char *path, bool is_prefix, struct arena *arena);

/* Appends copies to the footprint's named paths. */
void path_set_list(const struct path_set *set, Footprint *footprint, struct arena *arena);

#endif
