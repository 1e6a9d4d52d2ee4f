#include "fleet/command.h"

#include <string.h>

#include "base/strlist.h"
#include "net/client.h"

/* As it is typed after `drover`. */
static char *full_name(const struct command *command, const struct verb *verb, struct arena *arena)
{
    return verb->name ? arena_printf(arena, "%s %s", command->name, verb->name)
                      : arena_strdup(arena, command->name);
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
    return subcommand_refuse_unknown("verb", &spelling, command->name, err);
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
    struct subcommand form = {full_name(command, verb, &arena),
                              verb->operands,
                              verb->purpose,
                              &verb->options,
                              verb->least_operands,
                              verb->most_operands};
    struct common_settings *common = arena_alloc(&arena, command->settings_size);
    int first = 0;
    TRY(subcommand_read(&form, argc, argv, common, &common->help, &first, err));
    if (common->help) {
        if (verb->name && !is_named)
            print_verbs(command);
        else
            subcommand_print_help(&form);
        return ERR_NONE;
    }
    if (common->reason)
        TRY(client_set_reason(NULL, NULL, common->reason, err));
    struct invocation invocation = {common, common, argv + first, (size_t)(argc - first), &arena};
    return verb->run(&invocation, err);
}

void command_print(const struct invocation *invocation, const struct sheet *sheet)
{
    sheet_print(sheet, invocation->common->format, stdout);
}

char *command_join_operands(const struct invocation *invocation, size_t first,
                            const char *separator)
{
    AUTO_BUF struct buf joined = {0};
    strings_join(&joined, invocation->operands + first, invocation->n_operands - first, separator);
    return arena_strdup(invocation->arena, buf_text(&joined));
}
