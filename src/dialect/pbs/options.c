#include "dialect/pbs/options.h"

#include <ctype.h>
#include <string.h>

#include "base/strlist.h"
#include "base/text.h"
#include "dialect/pbs/request.h"
#include "dialect/pbs/values.h"
#include "model/limits.h"

static struct pbs_setting *find(const struct pbs_options *options, const char *name)
{
    for (size_t i = 0; i < options->count; i++)
        if (*options->settings[i].name == *name && strcmp(options->settings[i].name, name) == 0)
            return &options->settings[i];
    return NULL;
}

const struct pbs_setting *pbs_setting(const struct pbs_options *options, const char *name)
{
    return find(options, name);
}

const char *pbs_value(const struct pbs_options *options, const char *name)
{
    const struct pbs_setting *setting = find(options, name);
    return setting ? setting->value : NULL;
}

const char *pbs_attribute(const JobRequest *request, const char *name)
{
    for (size_t i = 0; request->batch && i < request->batch->n_attributes; i++)
        if (strcmp(request->batch->attributes[i]->name, name) == 0)
            return request->batch->attributes[i]->value;
    return NULL;
}

static enum err_code record(struct pbs_options *options, char letter, const char *name,
                            const char *value, struct err *err)
{
    struct arena *arena = options->notices.arena;
    struct pbs_setting setting = {name, value, options->layer, options->line, letter};
    struct pbs_setting *earlier = pbs_traits_of(name) & PBS_ADDS_UP ? NULL : find(options, name);
    if (earlier && letter == 'L' && earlier->layer == setting.layer)
        setting.value = arena_printf(arena, "%s+%s", earlier->value, value);
    if (earlier && earlier->layer <= setting.layer)
        *earlier = setting;
    else if (!earlier)
        ARENA_PUSH(arena, options->settings, options->count, setting);
    if (options->count > LIMIT_NAMED_RESOURCES ||
        (letter == 'L' && strlen(setting.value) > LIMIT_DISPLAYED_COMMAND_BYTES))
        return err_set(err, ERR_TOO_BIG,
                       "a job may have %d options and resources, and %d bytes of -L",
                       LIMIT_NAMED_RESOURCES, LIMIT_DISPLAYED_COMMAND_BYTES);
    return ERR_NONE;
}

static enum err_code set(void *options, const struct option_spec *option, const char *value,
                         struct err *err)
{
    const char *unsaid = option->letter == 'h' ? "u" : "True";
    return record(options, option->letter, pbs_find_letter(option->letter)->name,
                  value ? value : unsaid, err);
}

static const struct pbs_name *find_resource(const char *name)
{
    for (size_t i = 0; i < pbs_resource_names.count; i++)
        if (strcasecmp(pbs_resource_names.rows[i].name, name) == 0)
            return &pbs_resource_names.rows[i];
    return NULL;
}

/* "name=value,name=value". A value may hold commas, as depend=afterok:1,afterany:2 does. */
static enum err_code set_each(void *settings, const struct option_spec *option, const char *value,
                              struct err *err)
{
    struct pbs_options *options = settings;
    struct arena *arena = options->notices.arena;
    if (strlen(value) > LIMIT_REQUEST_BYTES)
        return err_set(err, ERR_TOO_BIG, "-%c has more than %d bytes", option->letter,
                       LIMIT_REQUEST_BYTES);
    char *list = arena_strdup(arena, value);
    for (char *item = NULL; (item = pbs_next_item(&list, ','));) {
        if (!*item)
            continue;
        bool takes_commas = option->letter == 'W' || text_starts_with(item, "hostlist=");
        while (takes_commas && list && *list && list[strcspn(list, ",=")] != '=') {
            list[-1] = ',';
            pbs_next_item(&list, ',');
        }
        const char *text = pbs_cut_value(item);
        const struct pbs_name *known = option->letter == 'l' ? find_resource(item) : NULL;
        /* A bare name is a yes; but in "walltime = 5" it is a mistake. */
        if (!text && option->letter == 'l' && isalpha((unsigned char)*item) &&
            (!known || strcmp(known->name, "wd") == 0))
            text = "true";
        if (!text || !*text || !*item)
            return err_set(err, ERR_INVALID,
                           "illegal -%c value: '%.60s' is not NAME=VALUE, which takes no blanks",
                           option->letter, item);
        const char *name = known ? known->name : item;
        if (option->letter == 'l')
            name = arena_printf(arena, PBS_RESOURCE "%s", name);
        TRY(record(options, option->letter, name, text, err));
    }
    return ERR_NONE;
}

static void notice_ignored(void *settings, const char *text)
{
    struct pbs_options *options = settings;
    notices_add(&options->notices, "%s%s%s", options->line ? options->line : "",
                options->line ? ": " : "", text);
}

#define AT(member) offsetof(struct pbs_options, member)

static struct option_table make_table(struct arena *arena)
{
    static const struct option_spec words[] = {
        {"help", 0, NULL, option_set_flag, AT(wants_help), "show this help"},
        {"version", 0, NULL, option_set_flag, AT(wants_version), "show the version"},
    };
    struct option_spec *rows =
        arena_alloc(arena, (pbs_attribute_names.count + COUNT_OF(words)) * sizeof *rows);
    size_t count = 0;
    for (size_t i = 0; i < pbs_attribute_names.count; i++) {
        const struct pbs_name *row = &pbs_attribute_names.rows[i];
        option_fn *apply = row->name ? set : row->support ? NULL : set_each;
        if (row->letter)
            rows[count++] = (struct option_spec){NULL,  row->letter,       row->value,
                                                 apply, .help = row->help, .support = row->support};
    }
    memcpy(rows + count, words, sizeof words);
    return (struct option_table){rows, count + COUNT_OF(words), .on_ignored = notice_ignored};
}

static enum err_code parse(struct pbs_options *options, char **words, size_t count, int *first,
                           struct err *err)
{
    if (!options->table.count)
        options->table = make_table(options->notices.arena);
    return options_parse(&options->table, (int)count, words, options, first, err);
}

/* In `-v a=1, b=2` the list goes on after the blank. The copy is NULL-ended. */
static char **join_lists(char **words, size_t *count, struct arena *arena)
{
    char **joined = NULL;
    size_t length = 0;
    for (size_t i = 0; i < *count; i++) {
        AUTO_BUF struct buf word = {0};
        buf_add_text(&word, words[i]);
        while (i + 1 < *count && word.len && word.data[word.len - 1] == ',' &&
               *words[i + 1] != '-' && strchr(words[i + 1], '='))
            buf_add_text(&word, words[++i]);
        ARENA_PUSH(arena, joined, length, arena_strdup(arena, buf_text(&word)));
    }
    *count = length;
    ARENA_PUSH(arena, joined, length, NULL);
    return joined;
}

enum err_code pbs_read_command_line(struct pbs_options *options, int argc, char **argv,
                                    struct err *err)
{
    size_t count = 1;
    while (count < (size_t)argc && strcmp(argv[count], "--") != 0)
        count++;
    if (count < (size_t)argc)
        options->command = argv + count + 1;
    char **words = join_lists(argv, &count, options->notices.arena);
    options->layer = PBS_FROM_COMMAND_LINE;
    int first = 0;
    TRY(parse(options, words, count, &first, err));
    options->operands = words + first;
    options->operand_count = count - (size_t)first;
    return ERR_NONE;
}

static enum err_code obey(void *context, const char *where, char **words, size_t count,
                          struct err *err)
{
    struct pbs_options *options = context;
    options->line = where;
    words = join_lists(words, &count, options->notices.arena);
    int first = 0;
    TRY(parse(options, words, count, &first, err));
    if ((size_t)first < count)
        notices_add(
            &options->notices,
            "%s: '%.60s'%s is ignored: it is no option, and a value with blanks needs quotes",
            where, words[first], (size_t)first + 1 < count ? " with what follows" : "");
    return ERR_NONE;
}

enum err_code pbs_read_directives(struct pbs_options *options, const struct buf *script,
                                  const char *name, const char *prefix, struct err *err)
{
    struct directive_rules rules = {
        .prefix = prefix ? prefix : PBS_PREFIX,
        .indented = true,
        .continues = true,
        .minds_others = true,
        .words = {.hash_in_words = true, .single_dashes = true},
    };
    options->layer = PBS_FROM_SCRIPT;
    TRY(directives_read(script, name, &rules, obey, options, &options->notices, err));
    options->line = NULL;
    return ERR_NONE;
}

void pbs_read_job(struct pbs_options *options, const JobRequest *request)
{
    for (size_t i = 0; i < LESSER(request->batch->n_attributes, LIMIT_NAMED_RESOURCES); i++) {
        struct pbs_setting setting = {request->batch->attributes[i]->name,
                                      request->batch->attributes[i]->value, PBS_FROM_JOB,
                                      .letter = 'W'};
        if (!find(options, setting.name))
            ARENA_PUSH(options->notices.arena, options->settings, options->count, setting);
    }
}

const char *pbs_setting_label(const struct pbs_options *options, const struct pbs_setting *setting)
{
    bool is_resource = text_starts_with(setting->name, PBS_RESOURCE);
    bool is_named = is_resource || setting->letter == 'W';
    return arena_printf(options->notices.arena, "%s%s-%c%s%.60s",
                        setting->origin ? setting->origin : "", setting->origin ? ": " : "",
                        is_resource ? 'l' : setting->letter, is_named ? " " : "",
                        is_named ? setting->name + (is_resource ? strlen(PBS_RESOURCE) : 0) : "");
}

Dialect pbs_flavour(const struct pbs_options *options, Dialect otherwise)
{
    unsigned traits = options->command ? PBS_OF_PRO : 0;
    for (size_t i = 0; i < options->count; i++)
        traits |= pbs_traits_of(options->settings[i].name) & (PBS_OF_PRO | PBS_OF_TORQUE);
    if (traits == PBS_OF_PRO)
        return DIALECT__PBS_PRO;
    return traits == PBS_OF_TORQUE ? DIALECT__TORQUE : otherwise;
}
