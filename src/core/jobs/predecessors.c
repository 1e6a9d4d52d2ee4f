#include "core/jobs/predecessors.h"

#include <fnmatch.h>
#include <string.h>

#include "base/text.h"
#include "core/jobs/jobs.h"
#include "core/jobs/namesakes.h"
#include "core/jobs/progress.h"
#include "model/limits.h"
#include "model/wire.h"

struct search {
    const struct core *core;
    struct successor successor;
    struct arena *arena;
    Dependencies *found;
};

static bool has_room(const struct search *search)
{
    return search->found->n_terms <= LIMIT_DEPENDENCIES;
}

static void add_term(struct search *search, const Dependency *asked, uint64_t job_id)
{
    struct progress progress =
        progress_of(search->core, (struct target){job_id, asked->one_task, asked->task});
    if (!progress.known || progress.ended)
        return;
    Dependency *term = arena_copy(search->arena, asked, sizeof *asked);
    term->job_id = job_id;
    term->name_pattern = "";
    /* Where the strides differ, one task stands for several of the other array's. */
    const struct job *member = progress.array ? progress.array->members.head->data : NULL;
    if (term->kind == DEPENDENCY_KIND__AFTER_SAME_TASK &&
        (!member || member->member->part.step != search->successor.task_step))
        term->kind = DEPENDENCY_KIND__AFTER_END;
    ARENA_PUSH(search->arena, search->found->terms, search->found->n_terms, term);
}

/* Names are in order, so only those that start as the pattern does are looked at. */
static void add_matches(struct search *search, const Dependency *asked)
{
    const char *pattern = asked->name_pattern;
    const char *start = arena_strndup(search->arena, pattern, strcspn(pattern, "*?[\\"));
    bool is_plain = strcmp(start, pattern) == 0;
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    GTreeNode *node = namesakes_from(search->core, search->successor.owner->uid, start);
    for (; node && has_room(search); node = g_tree_node_next(node)) {
        const struct job *job = g_tree_node_key(node);
        const char *name = job_name(job);
        if (!(is_plain ? strcmp(name, pattern) == 0 : text_starts_with(name, start)))
            return;
        uint64_t id = job_serial(job);
        if (id != search->successor.id && fnmatch(pattern, name, 0) == 0 &&
            (!job->member || g_hash_table_add(seen, job->member->array)))
            add_term(search, asked, id);
    }
}

const Dependencies *predecessors_find(const struct core *core, const Dependencies *asked,
                                      struct successor successor, struct arena *arena)
{
    if (!asked || asked->n_terms > LIMIT_DEPENDENCIES)
        return asked;
    struct search search = {core, successor, arena, wire_new(arena, &dependencies__descriptor)};
    search.found->any = asked->any;
    for (size_t i = 0; i < asked->n_terms && has_room(&search); i++) {
        Dependency *term = asked->terms[i];
        if (!term->loose)
            ARENA_PUSH(arena, search.found->terms, search.found->n_terms, term);
        else if (*term->name_pattern)
            add_matches(&search, term);
        else
            add_term(&search, term, term->job_id);
    }
    return search.found;
}
