#include "fleet/command.h"

#include <string.h>

#include "base/text.h"
#include "net/client.h"

/* As it is typed after `drover`. */
static char *full_name(const struct command *command, const struct verb *verb, struct arena *arena)
{
    return verb->name ? arena_printf(arena, "%s %s", command->name, verb->name)
                      : arena_strdup(arena, command->name);
}

static void print_usage(const char *name, const struct verb *verb)
{
    printf("Usage: drover %s [OPTION]...%s%s\n%s\n\n", name, verb->operands ? " " : "",
           verb->operands ? verb->operands : "", verb->purpose);
    options_print_help(&verb->options, stdout);
}

static void print_verbs(const struct command *command)
{
    printf("Usage: drover %s [VERB] [ARGUMENT]...\n\n", command->name);
    for (size_t i = 0; i < command->n_verbs; i++)
        printf("  %-9s %s\n", command->verbs[i].name, command->verbs[i].purpose);
    printf("\nThe default is %s. 'drover %s VERB --help' tells more.\n", command->verbs[0].name,
           command->name);
}

static enum err_code find_verb(const struct command *command, const char *word,
                               const struct verb **verb, struct err *err)
{
    struct spelling spelling = {.typed = word};
    for (size_t i = 0; i < command->n_verbs; i++) {
        *verb = &command->verbs[i];
        if (strcmp(word, (*verb)->name) == 0)
            return ERR_NONE;
        spelling_offer(&spelling, (*verb)->name);
    }
    if (spelling_is_close(&spelling))
        return err_set(err, ERR_INVALID, "unknown verb '%.80s'; did you mean '%s'?", word,
                       spelling.nearest);
    return err_set(err, ERR_INVALID, "unknown verb '%.80s'; see 'drover %s --help'", word,
                   command->name);
}

static enum err_code count_operands(const char *name, const struct verb *verb,
                                    const struct invocation *invocation, struct err *err)
{
    if (invocation->n_operands < verb->least_operands)
        return err_set(err, ERR_INVALID, "expected %s; see 'drover %s --help'", verb->operands,
                       name);
    if (invocation->n_operands > verb->most_operands)
        return err_set(err, ERR_INVALID, "unexpected argument '%.80s'; see 'drover %s --help'",
                       invocation->operands[verb->most_operands], name);
    return ERR_NONE;
}

enum err_code command_run(const struct command *command, int argc, char **argv, struct err *err)
{
    const struct verb *verb = &command->verbs[0];
    bool is_named = verb->name && argc > 1 && argv[1][0] != '-';
    if (is_named) {
        TRY(find_verb(command, argv[1], &verb, err));
        argc--;
        argv++;
    }
    AUTO_ARENA struct arena arena = {0};
    const char *name = full_name(command, verb, &arena);
    struct common_settings *common = arena_alloc(&arena, command->settings_size);
    int first = 0;
    TRY(options_parse(&verb->options, argc, argv, common, &first, err));
    if (common->help) {
        if (verb->name && !is_named)
            print_verbs(command);
        else
            print_usage(name, verb);
        return ERR_NONE;
    }
    if (common->json && common->csv)
        return err_set(err, ERR_INVALID, "choose one of --json and --csv");
    if (common->reason)
        TRY(client_set_reason(NULL, NULL, common->reason, err));
    struct invocation invocation = {common, common, argv + first, (size_t)(argc - first), &arena};
    TRY(count_operands(name, verb, &invocation, err));
    return verb->run(&invocation, err);
}

void command_print(const struct invocation *invocation, const struct sheet *sheet)
{
    enum sheet_format format = invocation->common->json ? SHEET_JSON : SHEET_TABLE;
    sheet_print(sheet, invocation->common->csv ? SHEET_CSV : format, stdout);
}

char *command_join_operands(const struct invocation *invocation, size_t first)
{
    AUTO_BUF struct buf joined = {0};
    for (size_t i = first; i < invocation->n_operands; i++)
        buf_printf(&joined, "%s%s", i > first ? "," : "", invocation->operands[i]);
    return arena_strdup(invocation->arena, buf_text(&joined));
}
