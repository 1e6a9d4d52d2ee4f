/* main.c - drover-fs: the subcommands of `drover` that work on the site's file systems. */
#include <malloc.h>
#include <string.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/io.h"
#include "base/strlist.h"
#include "base/subcommand.h"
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

static enum err_code run(const struct command *command, int argc, char **argv, struct err *err)
{
    struct subcommand form = {command->name,     command->operands,       command->purpose,
                              &command->options, command->least_operands, command->most_operands};
    AUTO_FREE struct command_line *line = xcalloc(1, command->settings_size);
    int first = 0;
    TRY(subcommand_read(&form, argc, argv, line, &line->help, &first, err));
    line->operands = argv + first;
    line->operand_count = (size_t)(argc - first);
    if (!line->help)
        return command->run(line, err);
    subcommand_print_help(&form);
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
    return subcommand_refuse_unknown("command", &spelling, "fs", err);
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
    say_failure(&err);
    return EXIT_FAILURE;
}
