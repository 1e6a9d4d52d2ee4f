#include "base/options.h"

#include <getopt.h>
#include <string.h>

#include "base/alloc.h"
#include "base/buf.h"
#include "base/catalogue.h"
#include "base/text.h"

enum {
    FIRST_LONG_CODE = 256,
    HELP_COLUMN = 34,
};

void *option_member(void *settings, const struct option_spec *option)
{
    return (char *)settings + option->field;
}

enum err_code option_set_flag(void *settings, const struct option_spec *option,
                              UNUSED const char *value, UNUSED struct err *err)
{
    *(bool *)option_member(settings, option) = true;
    return ERR_NONE;
}

enum err_code option_set_text(void *settings, const struct option_spec *option, const char *value,
                              UNUSED struct err *err)
{
    *(const char **)option_member(settings, option) = value;
    return ERR_NONE;
}

static int value_rule(const struct option_spec *option)
{
    if (!option->value)
        return no_argument;
    return option->value[0] == '[' ? optional_argument : required_argument;
}

/* An alias stands for the row with help above it. */
static const struct option_spec *principal(const struct option_table *table, size_t row)
{
    while (row > 0 && !table->options[row].help)
        row--;
    return &table->options[row];
}

static char *spell(const struct option_spec *option)
{
    return option->name ? xasprintf("--%s", option->name) : xasprintf("-%c", option->letter);
}

static enum err_code apply(struct option_table table, const struct option_spec *option,
                           const char *program, const char *value, void *settings, struct err *err)
{
    AUTO_FREE char *name = option->support == OPTION_HONOURED ? NULL : spell(option);
    if (option->support == OPTION_REFUSED)
        return err_set(err, ERR_UNSUPPORTED, "%s is not supported: %s", name, option->help);
    if (option->support == OPTION_IGNORED) {
        AUTO_FREE char *notice = xasprintf("%s is ignored: %s", name, option->help);
        if (table.on_ignored)
            table.on_ignored(settings, notice);
        else
            fprintf(stderr, "%s: warning: %s\n", program, notice);
    }
    return option->apply ? option->apply(settings, option, value, err) : ERR_NONE;
}

static const struct option_spec *find_by_code(const struct option_table *table, int code)
{
    if (code >= FIRST_LONG_CODE)
        return &table->options[code - FIRST_LONG_CODE];
    for (size_t row = 0; row < table->count; row++)
        if (table->options[row].letter == code)
            return principal(table, row);
    return NULL;
}

static enum err_code explain_long(const struct option_table *table, const char *word,
                                  struct err *err)
{
    const char *dashless = word + strspn(word, "-");
    AUTO_FREE char *typed = xstrndup(dashless, strcspn(dashless, "="));
    AUTO_BUF struct buf matches = {0};
    struct spelling spelling = {.typed = typed};
    for (size_t row = 0; row < table->count; row++) {
        if (!table->options[row].name)
            continue;
        spelling_offer(&spelling, table->options[row].name);
        if (text_starts_with(table->options[row].name, typed))
            buf_printf(&matches, " '--%s'", table->options[row].name);
    }
    if (matches.len > 0)
        return err_set(err, ERR_INVALID, "option '%.80s' is ambiguous; possibilities:%s", word,
                       matches.data);
    if (spelling_is_close(&spelling))
        return err_set(err, ERR_INVALID, "unrecognized option '%.80s'; did you mean '--%s'?", word,
                       spelling.nearest);
    return err_set(err, ERR_INVALID, "unrecognized option '%.80s'", word);
}

static enum err_code explain(const struct option_table *table, int result, const char *word,
                             struct err *err)
{
    if (optopt == 0)
        return explain_long(table, word, err);
    const struct option_spec *option = find_by_code(table, optopt);
    if (!option)
        return err_set(err, ERR_INVALID, "invalid option -- '%c'", optopt);
    AUTO_FREE char *name = spell(option);
    return err_set(err, ERR_INVALID, "option '%s' %s", name,
                   result == ':' ? "requires an argument" : "doesn't allow an argument");
}

enum err_code options_parse(const struct option_table *table, int argc, char **argv, void *settings,
                            int *first_operand, struct err *err)
{
    AUTO_FREE struct option *longs = xcalloc(table->count + 1, sizeof *longs);
    AUTO_BUF struct buf letters = {0};
    buf_add_text(&letters, table->stops_at_operand ? "+:" : ":");
    for (size_t row = 0, named = 0; row < table->count; row++) {
        const struct option_spec *option = principal(table, row);
        if (table->options[row].name)
            longs[named++] = (struct option){table->options[row].name, value_rule(option), NULL,
                                             FIRST_LONG_CODE + (int)(option - table->options)};
        if (table->options[row].letter) {
            buf_add_char(&letters, table->options[row].letter);
            buf_add_repeated(&letters, ':', (size_t)value_rule(option));
        }
    }

    optind = 0; /* makes glibc forget an earlier vector */
    for (int code = 0; (code = getopt_long(argc, argv, letters.data, longs, NULL)) != -1;) {
        const struct option_spec *option = find_by_code(table, code);
        if (!option)
            return explain(table, code, argv[optind - 1], err);
        TRY(apply(*table, option, argv[0], optarg, settings, err));
    }
    *first_operand = optind;
    return ERR_NONE;
}

static bool means_off(const char *value)
{
    return strcmp(value, "0") == 0 || strcasecmp(value, "no") == 0 ||
           strcasecmp(value, "false") == 0;
}

enum err_code options_read_environment(const struct option_table *table, const char *program,
                                       void *settings, struct err *err)
{
    for (size_t row = 0; row < table->count; row++) {
        const char *variable = table->options[row].environment;
        const char *value = variable ? getenv(variable) : NULL;
        if (!value)
            continue;
        const struct option_spec *option = principal(table, row);
        if (value_rule(option) != required_argument && means_off(value))
            continue;
        bool bare = value_rule(option) == no_argument || !*value;
        if (bare && value_rule(option) == required_argument)
            continue;
        if (apply(*table, option, program, bare ? NULL : value, settings, err))
            return err_prefix(err, "%s", variable);
    }
    return ERR_NONE;
}

void options_print_help(const struct option_table *table, FILE *out)
{
    if (catalogue_is_wanted()) {
        catalogue_add_options(table, "--");
        return;
    }
    for (size_t row = 0; row < table->count; row++) {
        const struct option_spec *option = &table->options[row];
        if (!option->help || option->support != OPTION_HONOURED)
            continue;
        if (!option->name) {
            fprintf(out, "  -%c %-*s %s\n", option->letter, HELP_COLUMN - (int)strlen("  -x "),
                    option->value ? option->value : "", option->help);
            continue;
        }
        int width = option->letter ? fprintf(out, "  -%c, --%s", option->letter, option->name)
                                   : fprintf(out, "      --%s", option->name);
        if (value_rule(option) == optional_argument)
            width += fprintf(out, "[=%s", option->value + 1);
        else if (option->value)
            width += fprintf(out, "=%s", option->value);
        fprintf(out, "%*s %s\n", GREATER(HELP_COLUMN - width, 0), "", option->help);
    }
}
