/* visible.h - what of the host's /tmp and /dev/shm a job must still see, though it has its own.
 *
 * It keeps each entry at the top of such a place through which one of its paths leads. All of this
 * touches the owner's paths, so it is for a child of the shepherd, with the owner's access.
 */
#ifndef SHEPHERD_VISIBLE_H
#define SHEPHERD_VISIBLE_H

#include <stdbool.h>

#include "base/strlist.h"
#include "model/agent.pb-c.h"
#include "shepherd/node.h"

enum place_kind {
    PLACE_TMP,
    PLACE_SHM,
    PLACE_COUNT,
};

struct place {
    char *path;          /* free of links; NULL if the host has no such place */
    struct strlist kept; /* names of entries */
    bool stays_shared;   /* the job needs the place itself */
};

struct places {
    struct place of[PLACE_COUNT];
};

void places_free(struct places *places);
#define AUTO_PLACES __attribute__((cleanup(places_free)))

/* Fills zeroed places. Creates the entries that the script's output files are going to need.
 * `space` is the job's private folder. */
void visible_find(struct places *places, const Launch *launch, const struct node *node,
                  const char *space);

/* The same for what a step names: `wanted` unless the job has its own, and `needed` even then.
 * It creates nothing. */
void visible_find_for_step(struct places *wanted, struct places *needed, const Job *job,
                           const StepRequest *step);

/* False if there is nothing to look for. It touches no file. */
bool visible_step_has_paths(const Job *job, const StepRequest *step);

#endif
