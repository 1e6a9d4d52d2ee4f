#include "convert/conf.h"

#include <string.h>

#include "base/number.h"
#include "base/strlist.h"
#include "base/text.h"
#include "dialect/slurm/values.h"

#define NO_LIMIT_WORDS "UNLIMITED,INFINITE,NONE,-1"

struct conf_note {
    const struct conf_line *line;
    size_t serial;
    const char *text;
};

void conf_free(struct conf *conf)
{
    arena_free(&conf->arena);
}

struct conf_line *conf_add_line(struct conf *conf, struct conf_lines *lines, const char *file,
                                size_t number)
{
    struct conf_line *line = arena_alloc(&conf->arena, sizeof *line);
    *line = (struct conf_line){file, number, conf->all.count};
    ARENA_PUSH(&conf->arena, conf->all.items, conf->all.count, line);
    ARENA_PUSH(&conf->arena, lines->items, lines->count, line);
    return line;
}

static enum err_code push(struct conf *conf, struct conf_line *line, struct conf_pair *pair,
                          struct err *err)
{
    if (line->count == CONF_MOST_PAIRS)
        return conf_fail(line, err, ERR_TOO_BIG, "the line passes the limit of %d keys",
                         CONF_MOST_PAIRS);
    ARENA_PUSH(&conf->arena, line->pairs, line->count, pair);
    return ERR_NONE;
}

enum err_code conf_add_pair(struct conf *conf, struct conf_line *line, const char *key,
                            const char *value, struct err *err)
{
    struct conf_pair pair = {arena_strdup(&conf->arena, key), arena_strdup(&conf->arena, value)};
    return push(conf, line, arena_copy(&conf->arena, &pair, sizeof pair), err);
}

enum err_code conf_overlay(struct conf *conf, const struct conf_line *defaults,
                           const struct conf_line *line, struct conf_line **both, struct err *err)
{
    *both = arena_copy(&conf->arena, line, sizeof *line);
    (*both)->pairs = NULL;
    (*both)->count = 0;
    for (size_t i = 0; i < line->count; i++)
        TRY(push(conf, *both, line->pairs[i], err));
    for (size_t i = 0; defaults && i < defaults->count; i++)
        if (!conf_find(line, defaults->pairs[i]->key))
            TRY(push(conf, *both, defaults->pairs[i], err));
    return ERR_NONE;
}

bool conf_is(const struct conf_line *line, const char *first_key)
{
    return line->count && strcasecmp(line->pairs[0]->key, first_key) == 0;
}

struct conf_pair *conf_find(const struct conf_line *line, const char *key)
{
    for (size_t i = line->count; i-- > 0;)
        if (strcasecmp(line->pairs[i]->key, key) == 0)
            return line->pairs[i];
    return NULL;
}

const char *conf_take(const struct conf_line *line, const char *key)
{
    struct conf_pair *pair = conf_find(line, key);
    if (!pair)
        return NULL;
    pair->taken = true;
    return *pair->value ? pair->value : NULL;
}

void conf_take_words(const struct conf_line *line, const char *key, const char *separators,
                     struct strlist *words)
{
    const char *text = conf_take(line, key);
    if (text)
        strlist_split(words, text, separators);
}

enum err_code conf_take_number(const struct conf_line *line, const char *key, int64_t most,
                               int64_t *number, struct err *err)
{
    const char *text = conf_take(line, key);
    if (!text || conf_list_has(text, NO_LIMIT_WORDS))
        return ERR_NONE;
    bool in_thousands = g_ascii_tolower(text[strlen(text) - 1]) == 'k';
    AUTO_FREE char *digits = xstrndup(text, strlen(text) - in_thousands);
    if (number_parse(digits, 0, in_thousands ? most / 1024 : most, number, err))
        return conf_blame(line, key, err);
    *number *= in_thousands ? 1024 : 1;
    return ERR_NONE;
}

enum err_code conf_take_time(const struct conf_line *line, const char *key, int64_t *seconds,
                             struct err *err)
{
    const char *text = conf_take(line, key);
    int64_t read = 0;
    if (!text || conf_list_has(text, NO_LIMIT_WORDS))
        return ERR_NONE;
    enum err_code code = slurm_parse_time_limit(text, &read, err);
    if (code && code != ERR_TOO_BIG)
        return conf_blame(line, key, err);
    if (read > 0)
        *seconds = read;
    return ERR_NONE;
}

bool conf_take_if(const struct conf_line *line, const char *key, const char *words)
{
    struct conf_pair *pair = conf_find(line, key);
    bool matches = pair && conf_list_has(pair->value, words);
    if (matches)
        pair->taken = true;
    return matches;
}

bool conf_list_has(const char *list, const char *words)
{
    AUTO_STRLIST struct strlist listed = {0};
    AUTO_STRLIST struct strlist wanted = {0};
    strlist_split(&listed, list ? list : "", ",");
    strlist_split(&wanted, words, ",");
    for (size_t i = 0; i < wanted.count; i++)
        if (strings_contain_any_case(listed.items, listed.count, wanted.items[i]))
            return true;
    return false;
}

enum err_code conf_blame(const struct conf_line *line, const char *key, struct err *err)
{
    if (key)
        err_prefix(err, "%s", key);
    return err_prefix(err, "%s:%zu", line->file, line->number);
}

void conf_note(struct conf *conf, const struct conf_line *line, const char *format, ...)
{
    AUTO_BUF struct buf text = {0};
    va_list values;
    va_start(values, format);
    buf_vprintf(&text, format, values);
    va_end(values);
    struct conf_note note = {line, conf->note_count, arena_strdup(&conf->arena, buf_text(&text))};
    ARENA_PUSH(&conf->arena, conf->notes, conf->note_count, note);
}

/* What to do about those that users would notice. */
static const char *advice_for(const char *key)
{
    static const struct {
        const char *keys;
        const char *advice;
    } rows[] = {
        {"MemSpecLimit", "lower 'memory' by as much"},
        {"CoreSpecCount,CpuSpecList", "lower 'cpus' by as many"},
        {"Weight", "jobs go to the plainest nodes first"},
        {"AllowQos,DenyQos,AllowAccounts,DenyAccounts,AllocNodes,ReqResv",
         "only 'submitters' closes a partition"},
        {"DefMemPerNode,DefMemPerGPU", "a job's default memory goes by its CPUs"},
        {"JobSubmitPlugins", "see 'hooks: submit'"},
        {"Prolog,Epilog,HealthCheckProgram,RebootProgram",
         "once it suits Drover, put it in 'hooks'"},
        {"DownNodes", "drain them with scontrol once the cluster is up"},
        {"FirstJobId", "see 'drover import sacct --next-id'"},
        {"PreemptMode", "only condos and QOS preempt"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        if (conf_list_has(key, rows[i].keys))
            return rows[i].advice;
    return NULL;
}

static void note_leftovers_of(struct conf *conf, const struct conf_line *line)
{
    AUTO_BUF struct buf text = {0};
    for (size_t i = 0; i < line->count; i++) {
        const struct conf_pair *pair = line->pairs[i];
        if (pair->taken || !*pair->value)
            continue;
        /* These lists get pasted into mail and tickets. */
        bool is_secret = strcasestr(pair->key, "Pass") || strstr(pair->value, "://");
        buf_printf(&text, " %.60s=%.200s", pair->key, is_secret ? "..." : pair->value);
        const char *advice = advice_for(pair->key);
        if (advice)
            buf_printf(&text, " (%s)", advice);
    }
    if (text.len)
        conf_note(conf, line, "left out:%s", buf_text(&text));
}

void conf_note_leftovers(struct conf *conf)
{
    for (size_t i = 0; i < conf->all.count; i++)
        note_leftovers_of(conf, conf->all.items[i]);
}

static int by_line(const void *left, const void *right)
{
    const struct conf_note *a = left;
    const struct conf_note *b = right;
    int order = COMPARE(a->line->order, b->line->order);
    return order ? order : COMPARE(a->serial, b->serial);
}

void conf_format_notes(struct conf *conf, struct buf *out)
{
    if (conf->note_count)
        qsort(conf->notes, conf->note_count, sizeof *conf->notes, by_line);
    for (size_t i = 0; i < conf->note_count; i++) {
        const struct conf_note *note = &conf->notes[i];
        AUTO_FREE char *text =
            xasprintf("%s:%zu: %s", note->line->file, note->line->number, note->text);
        text_add_printable(out, text);
        buf_add_char(out, '\n');
    }
}
