/* lint.c - `drover lint`. */
#include <string.h>

#include "base/number.h"
#include "base/script.h"
#include "base/subcommand.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/own/script_dialects.h"
#include "cli/report.h"
#include "dialect/pbs/request.h"
#include "dialect/sge/resources.h"
#include "model/job.h"
#include "sheet/forms.h"
#include "sheet/unicode.h"

enum {
    MOST_ERRORS = 20,
    SHORTEST_SUGGESTED = 5, /* sites have many names that are near to mem */
};

struct settings {
    bool help;
    bool json;
    const char *dialect;
};

static const struct option_spec options[] = {
    {"dialect", 0, "NAME", option_set_text, offsetof(struct settings, dialect),
     "read it as slurm, pbs or sge, whatever lines it has"},
    {"json", 0, NULL, option_set_flag, offsetof(struct settings, json),
     "print an object on a line, for each script"},
    SUBCOMMAND_HELP(struct settings),
};

static const struct option_table table = {options, COUNT_OF(options)};

static const struct subcommand command = {
    "lint",
    "SCRIPT...",
    "Reads Slurm, PBS and Grid Engine scripts, and tells what each asks for and what is wrong\n"
    "with it. It exits 0 if they are sound. It needs no cluster, and so cannot check the names of\n"
    "partitions, nodes, features or accounts.",
    &table,
    .least_operands = 1,
    .most_operands = SIZE_MAX,
};

struct verdict {
    const char *label;
    const struct script_dialect *dialect; /* NULL if it could not be read */
    JobRequest *request;                  /* NULL unless it is sound */
    struct notices errors;
    struct notices warnings;
};

/* A message, without the "job.sh:3: " that it has somewhere. */
struct finding {
    uint64_t line; /* 0 if it names none */
    const char *kind;
    const char *text;
};

static struct finding locate(const struct verdict *verdict, const char *kind, const char *message)
{
    struct arena *arena = verdict->errors.arena;
    const char *mark = arena_printf(arena, "%s:", verdict->label);
    for (const char *at = message; (at = strstr(at, mark)); at++) {
        const char *rest = at + strlen(mark);
        uint64_t line = 0;
        if (number_scan(&rest, &line) && text_starts_with(rest, ": "))
            return (struct finding){
                line, kind, arena_printf(arena, "%.*s%s", (int)(at - message), message, rest + 2)};
    }
    return (struct finding){0, kind, message};
}

/* So that the next reading gets further. */
static bool blank_out(struct buf *script, uint64_t number)
{
    for (struct script_line line = {0}; script_next_line(script, &line);) {
        if (line.number == number && line.length > line.indent) {
            memset(script->data + (line.start - script->data), ' ', line.length);
            return true;
        }
    }
    return false;
}

/* Such as "#SBTACH -n2" or "SBATCH -n2". "##SBATCH" and "# SBATCH" are switched off on purpose. */
static void find_misspelt_prefixes(struct verdict *verdict, const struct buf *script)
{
    for (struct script_line line = {0}; script_next_line(script, &line);) {
        const char *start = line.start + line.indent;
        size_t length = strcspn(start, " \t\n");
        if (!words_starts_with_dash(start + length + words_blank_length(start + length)) ||
            text_starts_with(start, "##") || strcspn(start, "ABCHPST") >= length)
            continue;
        AUTO_FREE char *word = xstrndup(start, length);
        struct spelling spelling = {word};
        spelling_offer(&spelling, script_dialects[SCRIPT_SLURM].prefix);
        spelling_offer(&spelling, script_dialects[SCRIPT_PBS].prefix);
        if (spelling.distance > 0 && spelling_is_close(&spelling) &&
            verdict->warnings.count < MOST_ERRORS)
            notices_add(&verdict->warnings, "%s:%zu: '%s' is no directive; did you mean '%s'?",
                        verdict->label, line.number, word, spelling.nearest);
    }
}

/* A site may have any name, but hardly one that is a letter away from a usual one. */
static void find_misspelt_resources(struct verdict *verdict)
{
    const JobRequest *request = verdict->request;
    for (size_t i = 0; request && i < request->n_named_resources; i++) {
        const NamedResource *resource = request->named_resources[i];
        struct spelling spelling = {resource->name};
        if (verdict->dialect == &script_dialects[SCRIPT_PBS])
            for (size_t n = 0; n < pbs_resource_names.count; n++)
                spelling_offer(&spelling, pbs_resource_names.rows[n].name);
        else if (verdict->dialect == &script_dialects[SCRIPT_SGE])
            for (size_t n = 0; n < sge_resource_count; n++)
                spelling_offer(&spelling, sge_resources[n].name);
        if (!resource->usual && spelling.nearest && spelling.distance <= 1 &&
            strlen(spelling.nearest) >= SHORTEST_SUGGESTED &&
            strcmp(spelling.nearest, resource->name) != 0 && verdict->warnings.count < MOST_ERRORS)
            notices_add(&verdict->warnings, "'%s' is no usual resource; did you mean '%s'?",
                        resource->name, spelling.nearest);
    }
}

static void examine(struct verdict *verdict, struct buf *script)
{
    size_t stray = script_find_crlf(script);
    for (bool again = true; again;) {
        struct notices notices = {verdict->warnings.arena};
        struct err err;
        uint64_t line = 0;
        if (verdict->dialect->read(script, verdict->label, &notices, &verdict->request, &err)) {
            notices_add(&verdict->errors, "%s", err.message);
            line = locate(verdict, "", err.message).line;
        }
        again = line && verdict->errors.count < MOST_ERRORS && blank_out(script, line);
        /* Those about the other lines will come again. */
        for (size_t i = 0; i < notices.count; i++)
            if (!again || locate(verdict, "", notices.items[i]).line == line)
                notices_add(&verdict->warnings, "%s", notices.items[i]);
    }
    find_misspelt_prefixes(verdict, script);
    find_misspelt_resources(verdict);
    if (stray)
        notices_add(&verdict->warnings, "%s:%zu: " SCRIPT_STRAY_CRLF, verdict->label, stray);
    if (verdict->errors.count > 0)
        verdict->request = NULL;
}

static void judge(struct verdict *verdict, const char *path)
{
    AUTO_BUF struct buf script = {0};
    struct err err;
    if (script_load(path, &script, &err)) {
        notices_add(&verdict->errors, "%s", err.message);
        return;
    }
    if (!verdict->dialect)
        verdict->dialect = &script_dialects[script_kind_of(&script)];
    examine(verdict, &script);
    if (verdict->request && !*verdict->request->name)
        verdict->request->name = basename(verdict->label);
}

/* A site's resource may stand for CPUs, as Grid Engine's `slots` usually does. */
static struct job_size size_of(const JobRequest *request)
{
    struct job_size size = job_requested_size(request->resources);
    for (size_t i = 0; i < request->n_named_resources; i++) {
        const char *digits = request->named_resources[i]->value;
        uint64_t count = 0;
        if (request->named_resources[i]->usual == MEANING__MEANS_CPUS_PER_TASK &&
            size.cpus == size.tasks && number_scan(&digits, &count) && count <= UINT32_MAX)
            size.cpus *= count;
    }
    return size;
}

static json_t *list_json(const struct notices *notices)
{
    json_t *list = json_array();
    for (size_t i = 0; i < notices->count; i++)
        json_array_append_new(list, unicode_json(notices->items[i]));
    return list;
}

static json_t *count_json(bool is_known, int64_t count)
{
    return is_known ? json_integer(count) : json_null();
}

static void add_json(struct buf *out, const struct verdict *verdict)
{
    const JobRequest *request = verdict->request;
    struct job_size size = request ? size_of(request) : (struct job_size){0};
    int64_t limit_s = request ? request->time_limit_s : 0;
    json_auto_t *object = json_pack(
        "{so sb ss? so so so so so so so}", "file", unicode_json(verdict->label), "sound",
        request != NULL, "dialect", verdict->dialect ? verdict->dialect->name : NULL, "name",
        request ? unicode_json(request->name) : json_null(), "nodes",
        count_json(request, (int64_t)size.nodes), "tasks", count_json(request, (int64_t)size.tasks),
        "cpus", count_json(request, (int64_t)size.cpus), "time_limit_s",
        count_json(limit_s > 0, limit_s), "errors", list_json(&verdict->errors), "warnings",
        list_json(&verdict->warnings));
    unicode_dump_json(out, object);
    buf_add_char(out, '\n');
}

static int compare_lines(const void *left, const void *right)
{
    const struct finding *a = left;
    const struct finding *b = right;
    return a->line == b->line ? strcmp(a->kind, b->kind) : COMPARE(a->line, b->line);
}

/* As compilers write them, so that editors can jump to the line. */
static void add_findings(struct buf *out, const struct verdict *verdict)
{
    size_t errors = verdict->errors.count;
    size_t count = errors + verdict->warnings.count;
    AUTO_FREE struct finding *findings = xcalloc(count, sizeof *findings);
    for (size_t i = 0; i < count; i++)
        findings[i] = i < errors ? locate(verdict, "error", verdict->errors.items[i])
                                 : locate(verdict, "warning", verdict->warnings.items[i - errors]);
    qsort(findings, count, sizeof *findings, compare_lines);
    for (size_t i = 0; i < count; i++) {
        text_add_printable(out, verdict->label);
        if (findings[i].line)
            buf_printf(out, ":%llu", (unsigned long long)findings[i].line);
        buf_printf(out, ": %s: ", findings[i].kind);
        text_add_printable(out, findings[i].text);
        buf_add_char(out, '\n');
    }
}

static void add_text(struct buf *out, const struct verdict *verdict)
{
    add_findings(out, verdict);
    const JobRequest *request = verdict->request;
    if (!request)
        return;
    uint64_t cpus = size_of(request).cpus;
    AUTO_FREE char *summary = xasprintf("%s: a sound %s script, for the job '%s' with %llu CPU%s",
                                        verdict->label, verdict->dialect->title, request->name,
                                        (unsigned long long)cpus, cpus == 1 ? "" : "s");
    text_add_printable(out, summary);
    if (request->time_limit_s > 0) {
        buf_add_text(out, " for ");
        sheet_add_seconds(out, request->time_limit_s);
    }
    buf_add_char(out, '\n');
}

static enum err_code find_dialect(const char *name, const struct script_dialect **dialect,
                                  struct err *err)
{
    for (size_t i = 0; name && i < SCRIPT_KINDS; i++)
        if (strcasecmp(name, script_dialects[i].name) == 0)
            *dialect = &script_dialects[i];
    if (name && !*dialect)
        return err_set(err, ERR_INVALID, "--dialect: '%.60s' is not slurm, pbs or sge", name);
    return ERR_NONE;
}

int drover_lint_main(int argc, char **argv)
{
    struct settings settings = {0};
    struct operands operands;
    const struct script_dialect *dialect = NULL;
    struct err err;
    int status = 0;
    if (subcommand_finishes(&command, argc, argv, &settings, &settings.help, &operands, &status))
        return status;
    if (find_dialect(settings.dialect, &dialect, &err))
        return report_failure(&err);
    for (size_t i = 0; i < operands.count; i++) {
        AUTO_ARENA struct arena arena = {0};
        const char *path = operands.words[i];
        struct verdict verdict = {
            strcmp(path, "-") == 0 ? "stdin" : path, dialect, NULL, {&arena}, {&arena}};
        judge(&verdict, path);
        AUTO_BUF struct buf out = {0};
        (settings.json ? add_json : add_text)(&out, &verdict);
        fputs(buf_text(&out), stdout);
        status |= !verdict.request;
    }
    return status;
}
