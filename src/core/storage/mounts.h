/* mounts.h - what agents have found of the site's file systems, and what they are told of them.
 *
 * None of it is stored: each agent tells it again after a Welcome. Results live in the arena, and
 * point into the core until the next event.
 */
#ifndef CORE_STORAGE_MOUNTS_H
#define CORE_STORAGE_MOUNTS_H

#include "core/state.h"
#include "model/filesystem.h"

struct mounts *mounts_new(const struct site *site);
void mounts_free(struct mounts *mounts);

void mounts_fill_welcome(const struct core *core, const struct bitmap *nodes, Welcome *welcome,
                         struct arena *arena);

/* Their file systems count as absent until they are reported, if the agent checks them at all. */
void mounts_greeted(struct core *core, const struct bitmap *nodes, const Hello *hello);
void mounts_reported(struct core *core, peer_id agent, const MountReport *report);

/* Of file systems on connected nodes. */
uint32_t mounts_count_unchecked(const struct core *core);

bool mounts_are_there(const struct core *core, filesystem_set needs, size_t node);
bool mounts_is_stand_in(const struct core *core, size_t filesystem);

/* Where the file system's path was last found to lead, if not to itself; else NULL. */
const char *mounts_real_path(const struct core *core, size_t filesystem);

/* What is wrong with one file system on the connected nodes of a set, with alike nodes together. */
size_t mounts_list_troubles(const struct core *core, size_t filesystem, const struct bitmap *nodes,
                            struct arena *arena, MountTrouble ***troubles);

/* Adds the node's file systems, and their troubles to its reason. */
void mounts_describe_node(const struct core *core, size_t node, NodeInfo *info,
                          struct arena *arena);

void mounts_fill_launch(const struct core *core, Launch *launch, struct arena *arena);

/* For a job whose environment is its command's. */
void mounts_list_variables(const struct core *core, const Owner *owner, Submitted *submitted,
                           struct arena *arena);

/* What the file system's variable is for the owner: their folder, their group's, or its root. */
char *mounts_folder_of(const struct core *core, size_t filesystem, const Owner *owner,
                       struct arena *arena);

#endif
