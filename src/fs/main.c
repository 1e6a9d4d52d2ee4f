/* main.c - drover-fs: the subcommands of `drover` that work on the site's file systems. */
#include <malloc.h>
#include <string.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/io.h"
#include "base/strlist.h"
#include "base/text.h"
#include "fs/commands.h"

/* clang-format off */
static const struct command *const commands[] = {
    &list_command,
    &scan_command,
    &init_command,
    &purge_command,
    &due_command,
    &quarantine_command,
    &restore_command,
    &exemptions_command,
    &count_command,
    &quota_command,
    &backup_command,
    &backups_command,
    &recover_command,
    &serve_command,
    &schedule_command,
    &copy_command,
};
/* clang-format on */

static void print_commands(FILE *out)
{
    fputs("Usage: drover fs COMMAND [ARGUMENT]...\n\n", out);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (text_starts_with(commands[i]->name, "fs "))
            fprintf(out, "  %-11s %s\n", commands[i]->name + strlen("fs "), commands[i]->summary);
    fputs("\n'drover fs COMMAND --help' tells more.\n", out);
}

static enum err_code read_line(const struct command *command, int argc, char **argv,
                               struct command_line *line, struct err *err)
{
    int first = 0;
    TRY(options_parse(&command->options, argc, argv, line, &first, err));
    line->operands = argv + first;
    line->operand_count = (size_t)(argc - first);
    if (line->help)
        return ERR_NONE;
    if (line->operand_count < command->least_operands)
        return err_set(err, ERR_INVALID, "it takes %s", command->operands);
    if (line->operand_count > command->most_operands)
        return err_set(err, ERR_INVALID, "unexpected argument '%.80s'",
                       line->operands[command->most_operands]);
    return ERR_NONE;
}

static enum err_code run(const struct command *command, int argc, char **argv, struct err *err)
{
    AUTO_FREE struct command_line *line = xcalloc(1, command->settings_size);
    struct err cause;
    if (read_line(command, argc, argv, line, &cause))
        return err_set(err, ERR_INVALID, "%.900s; see 'drover %s --help'", cause.message,
                       command->name);
    if (!line->help)
        return command->run(line, err);
    printf("Usage: drover %s [OPTION]... %s\n%s\n\n", command->name, command->operands,
           command->purpose);
    options_print_help(&command->options, stdout);
    return ERR_NONE;
}

/* The words are those typed after `drover`. */
static enum err_code choose_and_run(int argc, char **argv, struct err *err)
{
    if (argc < 1)
        return err_set(err, ERR_INVALID, "this program is run by 'drover'; see 'drover --help'");
    int skipped = strcmp(argv[0], "fs") == 0;
    if (skipped && argc == 1) {
        print_commands(stderr);
        return err_set(err, ERR_INVALID, "name a command");
    }
    if (skipped && strings_contain((char *[]){"help", "--help", "-h"}, 3, argv[1])) {
        print_commands(stdout);
        return ERR_NONE;
    }
    AUTO_FREE char *typed = xasprintf("%s%s", skipped ? "fs " : "", argv[skipped]);
    struct spelling spelling = {.typed = typed};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (strcmp(typed, commands[i]->name) == 0)
            return run(commands[i], argc - skipped, argv + skipped, err);
        spelling_offer(&spelling, commands[i]->name);
    }
    if (spelling_is_close(&spelling))
        return err_set(err, ERR_INVALID, "unknown command '%.80s'; did you mean '%s'?", typed,
                       spelling.nearest);
    return err_set(err, ERR_INVALID, "unknown command '%.80s'; see 'drover fs --help'", typed);
}

int main(int argc, char **argv)
{
    io_fill_standard_descriptors();
    io_raise_open_file_limit();
    umask(022);
    /* Else each of many threads keeps a heap of its own, and all that it has ever freed. */
    mallopt(M_ARENA_MAX, 4);
    struct err err;
    enum err_code code = choose_and_run(argc - 1, argv + 1, &err);
    if ((fflush(stdout) || ferror(stdout)) && !code)
        code = err_sys(&err, "cannot write");
    if (!code)
        return EXIT_SUCCESS;
    AUTO_BUF struct buf message = {0};
    text_add_printable(&message, err.message);
    fprintf(stderr, "drover: error: %s\n", buf_text(&message));
    return EXIT_FAILURE;
}
