#include "site/app.h"

#include <string.h>

#include "base/io.h"
#include "base/number.h"
#include "base/text.h"
#include "model/limits.h"
#include "site/app_fields.h"
#include "site/values.h"

enum {
    MOST_FILE_BYTES = 64 << 10
};

/* The app comes first, so that keys' offsets serve for both. */
struct draft {
    struct app app;
    app_finder_fn *find;
    void *context;
};

static enum err_code read_parent(UNUSED struct reader *reader, const struct value *value,
                                 void *field, struct err *err)
{
    struct draft *draft = field;
    const struct app *parent = NULL;
    TRY(value_check_text(value, err));
    TRY(draft->find(draft->context, value->text, &parent, err));
    draft->app = *parent;
    draft->app.hidden = false;
    return ERR_NONE;
}

static enum err_code read_title(struct reader *reader, const struct value *value, void *field,
                                struct err *err)
{
    TRY(app_read_line(reader, value, field, err));
    return site_check_text(*(const char **)field, err);
}

static enum err_code read_kind(UNUSED struct reader *reader, const struct value *value, void *field,
                               struct err *err)
{
    TRY(value_check_text(value, err));
    if (!app_kind_parse(value->text, field))
        return err_set(err, ERR_INVALID, "'%.60s' is neither web nor desktop", value->text);
    return ERR_NONE;
}

static enum err_code read_shell_text(struct reader *reader, const struct value *value, void *field,
                                     struct err *err)
{
    if (value->kind != VALUE_NOTHING)
        TRY(value_check_text(value, err));
    char *text = arena_strdup(reader->arena, value->kind == VALUE_TEXT ? value->text : "");
    *(const char **)field = g_strstrip(text);
    return ERR_NONE;
}

/* An empty list would open the app to everyone, which its writer can hardly have meant. */
static enum err_code read_groups(struct reader *reader, const struct value *value, void *field,
                                 struct err *err)
{
    if (value->kind == VALUE_NOTHING)
        return err_set(err, ERR_INVALID, "name some groups, or write [] for everyone");
    return value_read_words(reader, value, field, err);
}

static enum err_code check_option(const char *word, struct err *err)
{
    TRY(value_check_printable(word, err));
    if (!text_starts_with(word, "--") || word[strcspn(word, "= ")] == ' ')
        return err_set(err, ERR_INVALID, "write '%.60s' in its long form, as in --licenses=matlab",
                       word);
    return ERR_NONE;
}

/* The length of "$APP_NAME" or "${APP_NAME}" of one of the app's fields, or else 0. */
static size_t reference_length(const struct app *app, const char *text)
{
    AUTO_ARENA struct arena arena = {0};
    for (size_t i = 0; i < app->field_count; i++) {
        const char *variable = app_field_variable(&app->fields[i], &arena);
        size_t length = strlen(variable);
        if (text_starts_with(text, arena_printf(&arena, "${%s}", variable)))
            return length + 3;
        if (text_starts_with(text + 1, variable) && !g_ascii_isalnum(text[length + 1]) &&
            text[length + 1] != '_')
            return length + 1;
    }
    return 0;
}

static enum err_code check_module(const struct app *app, const char *name, struct err *err)
{
    for (const char *at = name; *at;) {
        size_t length =
            *at == '$' ? reference_length(app, at) : g_ascii_isalnum(*at) || strchr("._-/+@:", *at);
        if (length == 0)
            return err_set(err, ERR_INVALID,
                           "'%.60s' is not a module: use letters, digits, any of '._-/+@:', and "
                           "$" APP_VARIABLE_PREFIX "NAME for a field of this app",
                           name);
        at += length;
    }
    return ERR_NONE;
}

static enum err_code read_modules(struct reader *reader, const struct value *value, void *field,
                                  struct err *err)
{
    struct app *app = field;
    app->modules = (struct app_words){0};
    struct word_list list = {&app->modules.items, &app->modules.count, value_check_printable, ", "};
    TRY(value_add_words(reader, value, list, err));
    for (size_t i = 0; i < app->modules.count; i++)
        TRY(check_module(app, app->modules.items[i], err));
    return ERR_NONE;
}

static enum err_code read_cpu_count(UNUSED struct reader *reader, const struct value *value,
                                    void *field, struct err *err)
{
    TRY(value_check_text(value, err));
    return number_parse(value->text, 1, LIMIT_COUNT, field, err);
}

static enum err_code read_gpu_count(UNUSED struct reader *reader, const struct value *value,
                                    void *field, struct err *err)
{
    TRY(value_check_text(value, err));
    return number_parse(value->text, 0, LIMIT_COUNT, field, err);
}

/* One value is the default. What is inherited gives way to what this file says. */
static enum err_code read_bounds(struct reader *reader, const struct value *value, key_fn *read,
                                 struct app_bounds *bounds, struct err *err)
{
    const struct key keys[] = {
        {"default", read, offsetof(struct app_bounds, usual)},
        {"max", read, offsetof(struct app_bounds, most)},
    };
    const struct key_table table = {"a resource", keys, COUNT_OF(keys)};
    bool is_map = value->kind == VALUE_MAP;
    TRY(is_map ? reader_read_map(reader, &table, value, bounds, err)
               : read(reader, value, &bounds->usual, err));
    if (is_map && !value_find(value, "default"))
        bounds->usual = LESSER(bounds->usual, bounds->most);
    if (bounds->usual > bounds->most)
        return err_set(err, ERR_INVALID, "the default is above the max");
    return ERR_NONE;
}

static enum err_code read_cpus(struct reader *reader, const struct value *value, void *field,
                               struct err *err)
{
    return read_bounds(reader, value, read_cpu_count, field, err);
}

static enum err_code read_memory(struct reader *reader, const struct value *value, void *field,
                                 struct err *err)
{
    struct app_bounds *bounds = field;
    TRY(read_bounds(reader, value, value_read_size, bounds, err));
    if (bounds->usual == 0 && bounds->most != APP_UNBOUNDED)
        return err_set(err, ERR_INVALID, "a max needs a default, as the cluster's may be above it");
    return ERR_NONE;
}

static enum err_code read_gpus(struct reader *reader, const struct value *value, void *field,
                               struct err *err)
{
    struct app_bounds *bounds = field;
    bool has_most = value->kind == VALUE_MAP && value_find(value, "max");
    int64_t inherited = bounds->most;
    bounds->most = APP_UNBOUNDED;
    TRY(read_bounds(reader, value, read_gpu_count, bounds, err));
    if (!has_most)
        bounds->most = GREATER(inherited, bounds->usual);
    return ERR_NONE;
}

static enum err_code read_time(struct reader *reader, const struct value *value, void *field,
                               struct err *err)
{
    return read_bounds(reader, value, value_read_time, field, err);
}

#define AT(member) offsetof(struct app, member)

static const struct key app_keys[] = {
    {"extends", read_parent},
    {"title", read_title, AT(title)},
    {"description", app_read_line, AT(description)},
    {"kind", read_kind, AT(kind)},
    {"setup", read_shell_text, AT(setup)},
    {"command", read_shell_text, AT(command)},
    {"needs", value_read_words, LIST_FIELD(struct app, needs.items, needs.count),
     .check = value_check_printable, .separators = ","},
    {"fields", app_read_fields},
    {"modules", read_modules},
    {"groups", read_groups, LIST_FIELD(struct app, groups.items, groups.count),
     .check = value_check_printable, .separators = ","},
    {"partitions", value_read_words, LIST_FIELD(struct app, partitions.items, partitions.count),
     .check = site_check_name, .separators = ", "},
    {"options", value_read_words, LIST_FIELD(struct app, options.items, options.count),
     .check = check_option},
    {"cpus", read_cpus, AT(resources[APP_CPUS])},
    {"memory", read_memory, AT(resources[APP_MEMORY_MIB])},
    {"gpus", read_gpus, AT(resources[APP_GPUS])},
    {"time", read_time, AT(resources[APP_TIME_S])},
    {"hidden", value_read_flag, AT(hidden)},
};

static const struct app bare_app = {
    .description = "",
    .kind = APP_KIND_COUNT,
    .setup = "",
    .command = "",
    .resources =
        {
            [APP_CPUS] = {1, APP_UNBOUNDED},
            [APP_MEMORY_MIB] = {0, APP_UNBOUNDED},
            [APP_GPUS] = {0, 0},
            [APP_TIME_S] = {3600, APP_UNBOUNDED},
        },
};

static enum err_code read_app(struct reader *reader, const struct buf *text, struct draft *draft,
                              struct err *err)
{
    static const struct key_table table = {"an app", app_keys, COUNT_OF(app_keys), "x-"};
    AUTO_ARENA struct arena tree = {0};
    const struct value *root = NULL;
    TRY(document_parse(buf_text(text), text->len, &tree, &root, &reader->fault_line, err));
    TRY(reader_read_map(reader, &table, root, draft, err));
    const struct app *app = &draft->app;
    const char *missing = !app->title                   ? "title"
                          : app->kind == APP_KIND_COUNT ? "kind"
                          : !*app->command              ? "command"
                                                        : NULL;
    if (missing)
        return reader_fail(reader, root->line, err, ERR_INVALID,
                           "an app needs '%s', unless it extends another", missing);
    return ERR_NONE;
}

enum err_code app_load(const char *path, const char *name, app_finder_fn *find, void *context,
                       struct arena *arena, const struct app **app, struct err *err)
{
    if (site_check_name(name, err))
        return err_prefix(err, "%s: the file's name is the app's", path);
    AUTO_BUF struct buf text = {0};
    TRY(io_read_file(path, MOST_FILE_BYTES, &text, err));
    struct reader reader = {.arena = arena};
    struct draft draft = {bare_app, find, context};
    if (read_app(&reader, &text, &draft, err))
        return err_prefix(err, "%s:%zu", path, GREATER(reader.fault_line, 1));
    draft.app.name = arena_strdup(arena, name);
    draft.app.path = arena_strdup(arena, path);
    *app = arena_copy(arena, &draft.app, sizeof draft.app);
    return ERR_NONE;
}
