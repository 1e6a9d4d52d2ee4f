#include "dialect/pbs/depend.h"

#include <string.h>

#include "base/number.h"
#include "base/text.h"
#include "dialect/pbs/values.h"
#include "model/wire.h"

/* What follows "after" or "before". The first for each kind is the one that is shown. */
static const struct {
    const char *ending;
    DependencyKind kind;
} kinds[] = {
    {"", DEPENDENCY_KIND__AFTER_START},          {"ok", DEPENDENCY_KIND__AFTER_SUCCESS},
    {"notok", DEPENDENCY_KIND__AFTER_FAILURE},   {"any", DEPENDENCY_KIND__AFTER_END},
    {"corr", DEPENDENCY_KIND__AFTER_SAME_TASK},  {"startarray", DEPENDENCY_KIND__AFTER_START},
    {"okarray", DEPENDENCY_KIND__AFTER_SUCCESS}, {"notokarray", DEPENDENCY_KIND__AFTER_FAILURE},
    {"anyarray", DEPENDENCY_KIND__AFTER_END},
};

static enum err_code add_term(const char *id, DependencyKind kind, struct arena *arena,
                              Dependencies **list, struct err *err)
{
    if (strstr(id, "]["))
        return err_set(err, ERR_UNSUPPORTED,
                       "a job can wait for a whole array or for one task, but not for a count");
    JobRef *job = NULL;
    const char *server = NULL;
    TRY(pbs_parse_id(id, arena, &job, &server, err));
    Dependency *term = wire_new(arena, &dependency__descriptor);
    term->kind = kind;
    term->job_id = job->id;
    term->one_task = *job->tasks != '\0';
    if (term->one_task)
        TRY(pbs_parse_count(job->tasks, 0, &term->task, err));
    if (!*list)
        *list = wire_new(arena, &dependencies__descriptor);
    ARENA_PUSH(arena, (*list)->terms, (*list)->n_terms, term);
    return ERR_NONE;
}

static enum err_code read_clause(char *ids, struct arena *arena, struct pbs_depend *depend,
                                 struct err *err)
{
    const char *type = strsep(&ids, ":");
    if (strcmp(type, "on") == 0 && ids)
        return pbs_parse_count(ids, 1, &depend->on, err);
    bool before = text_starts_with(type, "before");
    const char *ending = before || text_starts_with(type, "after")
                             ? type + strlen(before ? "before" : "after")
                             : NULL;
    size_t row = 0;
    while (ending && row < COUNT_OF(kinds) && strcmp(kinds[row].ending, ending) != 0)
        row++;
    if (!ending || row == COUNT_OF(kinds))
        return err_set(err, ERR_INVALID,
                       "'%.60s' is not a kind of dependency, such as afterok or afterany", type);
    if (!ids || !ids[strspn(ids, ":")])
        return err_set(err, ERR_INVALID, "%s names no job", type);
    for (const char *id = NULL; (id = strsep(&ids, ":"));)
        if (*id)
            TRY(add_term(id, kinds[row].kind, arena, before ? &depend->before : &depend->after,
                         err));
    return ERR_NONE;
}

enum err_code pbs_parse_depend(const char *text, struct arena *arena, struct pbs_depend *depend,
                               struct err *err)
{
    *depend = (struct pbs_depend){0};
    char *list = arena_strdup(arena, text);
    for (char *clause = NULL; (clause = pbs_next_item(&list, ','));)
        if (*clause)
            TRY(read_clause(clause, arena, depend, err));
    return ERR_NONE;
}

void pbs_format_depend(struct buf *out, const Dependencies *dependencies, const char *server)
{
    const Dependency *last = NULL;
    for (size_t i = 0; dependencies && i < dependencies->n_terms; i++) {
        const Dependency *term = dependencies->terms[i];
        size_t row = 0;
        while (row < COUNT_OF(kinds) && kinds[row].kind != term->kind)
            row++;
        if (term->verdict == VERDICT__MET || row == COUNT_OF(kinds))
            continue;
        if (!last || last->kind != term->kind)
            buf_printf(out, "%safter%s", last ? "," : "", kinds[row].ending);
        AUTO_BUF struct buf task = {0};
        number_format(&task, term->task, 0);
        buf_add_char(out, ':');
        pbs_format_id(out, term->job_id, term->one_task ? task.data : NULL, server);
        last = term;
    }
}
