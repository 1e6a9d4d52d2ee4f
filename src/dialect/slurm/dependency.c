#include "dialect/slurm/dependency.h"

#include <ctype.h>
#include <string.h>

#include "base/indexset.h"
#include "base/number.h"
#include "model/limits.h"
#include "model/wire.h"

/* A kind is shown by the first of its names. */
static const struct {
    const char *name;
    DependencyKind kind;
} kinds[] = {
    {"afterany", DEPENDENCY_KIND__AFTER_END},
    {"after", DEPENDENCY_KIND__AFTER_START},
    {"afterok", DEPENDENCY_KIND__AFTER_SUCCESS},
    {"afternotok", DEPENDENCY_KIND__AFTER_FAILURE},
    {"aftercorr", DEPENDENCY_KIND__AFTER_SAME_TASK},
    {"singleton", DEPENDENCY_KIND__SINGLETON},
    {"afterburstbuffer", DEPENDENCY_KIND__AFTER_END},
};

struct parser {
    const char *at;
    struct arena *arena;
    Dependencies *result;
    struct err *err;
};

static bool skip(struct parser *parser, const char *word)
{
    size_t length = strlen(word);
    bool found = strncmp(parser->at, word, length) == 0;
    parser->at += found ? length : 0;
    return found;
}

static enum err_code expected(struct parser *parser, const char *what)
{
    if (!*parser->at)
        return err_set(parser->err, ERR_BAD_DEPENDENCY, "expected %s at the end", what);
    return err_set(parser->err, ERR_BAD_DEPENDENCY, "expected %s at '%.40s'", what, parser->at);
}

static enum err_code add_term(struct parser *parser, const Dependency *term)
{
    if (parser->result->n_terms >= LIMIT_DEPENDENCIES)
        return err_set(parser->err, ERR_BAD_DEPENDENCY, "it names more than the limit of %d jobs",
                       LIMIT_DEPENDENCIES);
    Dependency *copy = arena_copy(parser->arena, term, sizeof *term);
    ARENA_PUSH(parser->arena, parser->result->terms, parser->result->n_terms, copy);
    return ERR_NONE;
}

/* Nothing or "_*" leaves the set empty, which stands for the whole job. */
static enum err_code parse_tasks(struct parser *parser, struct indexset *tasks)
{
    if (skip(parser, "_*") || !skip(parser, "_"))
        return ERR_NONE;
    bool bracketed = skip(parser, "[");
    size_t length = strspn(parser->at, bracketed ? "0123456789,-:" : "0123456789");
    AUTO_FREE char *list = xstrndup(parser->at, length);
    if (length == 0 || indexset_parse(tasks, list, parser->err))
        return expected(parser, "an array task");
    parser->at += length;
    return !bracketed || skip(parser, "]") ? ERR_NONE : expected(parser, "']'");
}

static enum err_code parse_delay(struct parser *parser, Dependency *term)
{
    if (!skip(parser, "+"))
        return ERR_NONE;
    if (term->kind != DEPENDENCY_KIND__AFTER_START)
        return err_set(parser->err, ERR_BAD_DEPENDENCY, "only 'after' takes a delay");
    uint64_t minutes = 0;
    if (!number_scan(&parser->at, &minutes) || minutes > UINT32_MAX / 60)
        return expected(parser, "a delay in minutes");
    term->delay_s = (uint32_t)minutes * 60;
    return ERR_NONE;
}

static enum err_code parse_job(struct parser *parser, Dependency term)
{
    AUTO_INDEXSET struct indexset tasks = {0};
    if (!number_scan(&parser->at, &term.job_id))
        return expected(parser, "a job id");
    if (term.job_id == 0)
        return err_set(parser->err, ERR_BAD_DEPENDENCY, "0 is not a job id");
    TRY(parse_tasks(parser, &tasks));
    TRY(parse_delay(parser, &term));
    if (tasks.run_count == 0)
        return add_term(parser, &term);
    term.one_task = true;
    for (const struct index_run *run = tasks.runs; run < tasks.runs + tasks.run_count; run++)
        for (term.task = run->first; term.task <= run->last; term.task += run->step)
            TRY(add_term(parser, &term));
    return ERR_NONE;
}

static enum err_code parse_kind(struct parser *parser, DependencyKind *kind)
{
    size_t length = strcspn(parser->at, ":,?( ");
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (strlen(kinds[i].name) == length &&
            strncasecmp(parser->at, kinds[i].name, length) == 0) {
            parser->at += length;
            *kind = kinds[i].kind;
            return ERR_NONE;
        }
    }
    return expected(parser, "after, afterany, afterok, afternotok, aftercorr or singleton");
}

static enum err_code parse_clause(struct parser *parser)
{
    Dependency term = DEPENDENCY__INIT;
    if (!isdigit((unsigned char)*parser->at)) {
        TRY(parse_kind(parser, &term.kind));
        if (term.kind == DEPENDENCY_KIND__SINGLETON)
            return add_term(parser, &term);
        if (!skip(parser, ":"))
            return expected(parser, "':' and a job id");
    }
    do {
        TRY(parse_job(parser, term));
    } while (skip(parser, ":"));
    return ERR_NONE;
}

static enum err_code parse_clauses(struct parser *parser)
{
    parser->result->any = strchr(parser->at, '?') != NULL;
    do {
        parser->at += strspn(parser->at, " ");
        TRY(parse_clause(parser));
        /* People paste back what squeue showed them. */
        if (!skip(parser, "(unfulfilled)"))
            skip(parser, "(failed)");
        parser->at += strspn(parser->at, " ");
    } while (skip(parser, parser->result->any ? "?" : ","));
    if (*parser->at == ',')
        return err_set(parser->err, ERR_BAD_DEPENDENCY,
                       "',' (all of) and '?' (any of) cannot be mixed");
    return *parser->at ? expected(parser, "',' or '?'") : ERR_NONE;
}

enum err_code slurm_parse_dependencies(const char *text, struct arena *arena,
                                       Dependencies **dependencies, struct err *err)
{
    *dependencies = NULL;
    if (!*text || strcmp(text, "0") == 0)
        return ERR_NONE;
    struct parser parser = {text, arena, wire_new(arena, &dependencies__descriptor), err};
    if (parse_clauses(&parser))
        return err_prefix(err, "in the dependency '%.80s'", text);
    *dependencies = parser.result;
    return ERR_NONE;
}

static void format_kind(struct buf *out, DependencyKind kind)
{
    size_t row = 0;
    while (row < COUNT_OF(kinds) && kinds[row].kind != kind)
        row++;
    buf_add_text(out, row < COUNT_OF(kinds) ? kinds[row].name : "unknown");
}

static void format_job(struct buf *out, const Dependency *term)
{
    if (term->kind == DEPENDENCY_KIND__SINGLETON)
        return;
    buf_add_char(out, ':');
    number_format(out, term->job_id, 0);
    if (term->one_task) {
        buf_add_char(out, '_');
        number_format(out, term->task, 0);
    }
    if (term->delay_s) {
        buf_add_char(out, '+');
        number_format(out, term->delay_s / 60, 0);
    }
}

void slurm_format_unmet_dependencies(struct buf *out, const Dependencies *dependencies)
{
    size_t start = out->len;
    for (size_t i = 0; dependencies && i < dependencies->n_terms; i++) {
        const Dependency *term = dependencies->terms[i];
        if (term->verdict == VERDICT__MET && dependencies->any) {
            buf_truncate(out, start);
            return;
        }
        if (term->verdict == VERDICT__MET)
            continue;
        if (out->len > start)
            buf_add_char(out, dependencies->any ? '?' : ',');
        format_kind(out, term->kind);
        format_job(out, term);
        buf_add_text(out, term->verdict == VERDICT__NEVER ? "(failed)" : "(unfulfilled)");
    }
}

void slurm_format_dependencies(struct buf *out, const Dependencies *dependencies)
{
    for (size_t i = 0; dependencies && i < dependencies->n_terms; i++) {
        const Dependency *term = dependencies->terms[i];
        bool continues = i > 0 && !dependencies->any && term->kind != DEPENDENCY_KIND__SINGLETON &&
                         term->kind == dependencies->terms[i - 1]->kind;
        if (!continues) {
            if (i > 0)
                buf_add_char(out, dependencies->any ? '?' : ',');
            format_kind(out, term->kind);
        }
        format_job(out, term);
    }
}
