#include "model/footprint.h"

#include <string.h>

#include "base/macros.h"

bool footprint_apply_edits(Batch *batch, const ActOnJobs *act)
{
    const struct {
        JobField field;
        char **text;
    } paths[] = {{JOB_FIELD__WORK_FOLDER, &batch->work_folder},
                 {JOB_FIELD__INPUT, &batch->input},
                 {JOB_FIELD__OUTPUT, &batch->output},
                 {JOB_FIELD__ERROR, &batch->error}};
    bool edited = false;
    for (size_t i = 0; i < act->n_edits; i++) {
        const JobRequest *whole = act->edits[i]->request;
        if (act->edits[i]->field == JOB_FIELD__MANNER_OF_RUNNING && whole && whole->batch) {
            *batch = *whole->batch;
            edited = true;
        }
        for (size_t p = 0; p < COUNT_OF(paths); p++) {
            if (act->edits[i]->field == paths[p].field) {
                *paths[p].text = act->edits[i]->text;
                edited = true;
            }
        }
    }
    return edited;
}

static size_t depth_of(const char *path)
{
    size_t depth = 0;
    for (; *path; path++)
        depth += *path == '/';
    return depth;
}

static void cut_to_depth(NamedPath *named, size_t most_depth)
{
    size_t depth = 0;
    for (char *at = named->path; most_depth && *at; at++) {
        if (*at == '/' && ++depth > most_depth) {
            *at = '\0';
            named->is_prefix = false;
            return;
        }
    }
}

/* False if it has no room. */
static bool put(struct path_set *set, NamedPath named)
{
    cut_to_depth(&named, set->most_depth);
    for (size_t i = 0; i < set->count; i++) {
        if (strcmp(set->items[i].path, named.path) == 0) {
            set->items[i].is_prefix |= named.is_prefix;
            return true;
        }
    }
    if (set->count == FOOTPRINT_MOST_NAMED)
        return false;
    set->items[set->count++] = named;
    return true;
}

static bool coarsen(struct path_set *set, const char *newcomer)
{
    size_t deepest = depth_of(newcomer);
    for (size_t i = 0; i < set->count; i++)
        deepest = GREATER(deepest, depth_of(set->items[i].path));
    if (deepest <= 1)
        return false;
    set->most_depth = deepest - 1;
    size_t count = set->count;
    set->count = 0;
    for (size_t i = 0; i < count; i++)
        put(set, set->items[i]);
    return true;
}

void path_set_add(struct path_set *set, const char *path, bool is_prefix, struct arena *arena)
{
    char text[FOOTPRINT_LONGEST_PATH + 1];
    size_t length = strnlen(path, FOOTPRINT_LONGEST_PATH);
    memcpy(text, path, length);
    text[length] = '\0';
    NamedPath named = NAMED_PATH__INIT;
    named.path = text;
    named.is_prefix = is_prefix || path[length];
    while (!put(set, named)) {
        named.is_prefix &= strlen(text) == length;
        if (!coarsen(set, text))
            return;
    }
    if (set->items[set->count - 1].path == text)
        set->items[set->count - 1].path = arena_strdup(arena, text);
}

void path_set_list(const struct path_set *set, Footprint *footprint, struct arena *arena)
{
    for (size_t i = 0; i < set->count; i++)
        ARENA_PUSH(arena, footprint->named, footprint->n_named,
                   arena_copy(arena, &set->items[i], sizeof set->items[i]));
}
