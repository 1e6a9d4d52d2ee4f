#include "dialect/sge/syntax.h"

#include <fnmatch.h>
#include <string.h>

#include "base/catalogue.h"
#include "base/strlist.h"
#include "base/text.h"
#include "model/limits.h"

enum {
    HELP_COLUMN = 30
};

/* A row without help is another name for the one above it. */
static const struct option_spec *find_option(const struct option_table *table, const char *name)
{
    const struct option_spec *main = NULL;
    for (size_t i = 0; i < table->count; i++) {
        main = table->options[i].help ? &table->options[i] : main;
        if (strcmp(table->options[i].name, name) == 0)
            return main;
    }
    return NULL;
}

static enum err_code refuse_unknown(const struct option_table *table, const char *word,
                                    struct err *err)
{
    struct spelling spelling = {.typed = word + strspn(word, "-")};
    const char *joined = NULL;
    for (size_t i = 0; i < table->count; i++) {
        const struct option_spec *option = &table->options[i];
        spelling_offer(&spelling, option->name);
        if (option->value && text_starts_with(word + 1, option->name) &&
            (!joined || strlen(option->name) > strlen(joined)))
            joined = option->name;
    }
    if (joined && (spelling.distance > 1 || strlen(spelling.nearest) <= strlen(joined)))
        return err_set(err, ERR_UNSUPPORTED,
                       "invalid option argument \"%.60s\"; if -%s is meant, put a blank after it",
                       word, joined);
    if (spelling_is_close(&spelling))
        return err_set(err, ERR_UNSUPPORTED, "invalid option argument \"%.60s\"; did you mean -%s?",
                       word, spelling.nearest);
    return err_set(err, ERR_UNSUPPORTED, "invalid option argument \"%.60s\"", word);
}

/* Whether the word is one of those in "{a|b}". */
static bool is_in_braces(const char *synopsis, const char *word)
{
    for (const char *at = synopsis; *at != '}'; at += 1 + strcspn(at + 1, "|}"))
        if (strlen(word) == strcspn(at + 1, "|}") && text_starts_with(at + 1, word))
            return true;
    return false;
}

static enum err_code take_value(const struct option_spec *option, char *const *rest, size_t left,
                                struct arena *arena, size_t *taken, const char **value,
                                struct err *err)
{
    if (!option->value || (*option->value == '[' && (left == 0 || *rest[0] == '-')))
        return ERR_NONE;
    *taken = strchr(option->value, ' ') ? 2 : 1;
    if (*option->value == '{' && (left == 0 || !is_in_braces(option->value, rest[0])))
        *taken = 1;
    if (left < *taken)
        return err_set(err, ERR_UNSUPPORTED, "-%s option must have argument: %s", option->name,
                       option->value);
    *value = *taken == 1 ? rest[0] : arena_printf(arena, "%s %s", rest[0], rest[1]);
    return ERR_NONE;
}

static enum err_code obey(struct sge_line *line, const struct option_spec *option,
                          const char *value, struct err *err)
{
    if (option->support == OPTION_REFUSED)
        return err_set(err, ERR_UNSUPPORTED, "-%s is not supported: %s", option->name,
                       option->help);
    if (option->support == OPTION_IGNORED)
        notices_add(line->notices, "%s%s-%s is ignored: %s", line->where ? line->where : "",
                    line->where ? ": " : "", option->name, option->help);
    else if (option->apply && option->apply(line->settings, option, value, err))
        return err_prefix(err, "-%s", option->name);
    return ERR_NONE;
}

enum err_code sge_read_words(struct sge_line *line, char *const *words, size_t count,
                             struct err *err)
{
    struct arena *arena = line->notices->arena;
    for (size_t i = 0; i < count; i++) {
        const char *word = words[i];
        bool are_over = line->operand_count > 0 && line->table->stops_at_operand;
        if (!are_over && *word != '-' && words_starts_with_dash(word))
            return err_set(err, ERR_UNSUPPORTED, "invalid option argument \"%.60s\", which has %s",
                           word, words_find_look_alike(word));
        if (are_over || *word != '-' || !word[1]) {
            ARENA_PUSH(arena, line->operands, line->operand_count, words[i]);
            continue;
        }
        const struct option_spec *option =
            find_option(line->table, strcmp(word, "--help") == 0 ? "help" : word + 1);
        if (!option)
            return refuse_unknown(line->table, word, err);
        size_t taken = 0;
        const char *value = NULL;
        TRY(take_value(option, words + i + 1, count - i - 1, arena, &taken, &value, err));
        TRY(obey(line, option, value, err));
        i += taken;
    }
    return ERR_NONE;
}

void sge_print_help(const struct option_table *table, FILE *out)
{
    static const char *const labels[] = {
        [OPTION_HONOURED] = "", [OPTION_IGNORED] = "ignored: ", [OPTION_REFUSED] = "refused: "};
    if (catalogue_is_wanted()) {
        catalogue_add_options(table, "-");
        return;
    }
    for (size_t i = 0; i < table->count; i++) {
        const struct option_spec *option = &table->options[i];
        if (!option->help)
            continue;
        int width = fprintf(out, "  -%s %s", option->name, option->value ? option->value : "");
        fprintf(out, "%*s%s%s\n", GREATER(HELP_COLUMN - width, 1), "", labels[option->support],
                option->help);
    }
}

enum err_code sge_list_add(struct sge_list *list, const char *text, const char *separators,
                           struct arena *arena, struct err *err)
{
    AUTO_BUF struct buf piece = {0};
    for (const char *at = text;; at++) {
        bool may_open = (*at == '"' || *at == '\'') && (at == text || at[-1] == '=');
        const char *closing = may_open ? strchr(at + 1, *at) : NULL;
        if (closing && strchr(separators, closing[1])) {
            buf_add(&piece, at + 1, (size_t)(closing - at - 1));
            at = closing;
        } else if (!strchr(separators, *at)) {
            buf_add_char(&piece, *at);
        } else if (piece.len > 0) {
            if (list->count >= LIMIT_DEPENDENCIES)
                return err_set(err, ERR_TOO_BIG, "a list may have at most %d items",
                               LIMIT_DEPENDENCIES);
            ARENA_PUSH(arena, list->items, list->count, arena_strdup(arena, piece.data));
            buf_truncate(&piece, 0);
        }
        if (!*at)
            return ERR_NONE;
    }
}

char *sge_list_join(const struct sge_list *list, const char *separator, struct arena *arena)
{
    AUTO_BUF struct buf text = {0};
    strings_join(&text, list->items, list->count, separator);
    return arena_strdup(arena, buf_text(&text));
}

char *sge_list_text(const struct sge_list *list, struct arena *arena)
{
    return sge_list_join(list, ",", arena);
}

bool sge_list_matches(const struct sge_list *list, const char *text)
{
    for (size_t i = 0; i < list->count; i++)
        if (fnmatch(list->items[i], text, 0) == 0)
            return true;
    return false;
}
