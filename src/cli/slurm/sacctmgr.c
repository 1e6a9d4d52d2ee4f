/* sacctmgr.c - sacctmgr's options and commands, and the question before a change. */
#include "cli/slurm/sacctmgr.h"

#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "cli/calls.h"
#include "cli/commands.h"
#include "cli/report.h"
#include "cli/slurm/common.h"
#include "cli/slurm/console.h"
#include "dialect/slurm/keywords.h"
#include "dialect/slurm/version.h"
#include "net/client.h"

#define SYNOPSIS "[OPTION]... [COMMAND]"
#define AT(member) offsetof(struct sacctmgr, member)

enum {
    DECISION_S = 30
};

struct sacctmgr {
    struct slurm_common common;
    struct table_style style;
    bool with_associations;
    bool immediate;
    bool quiet;
    bool read_only;
    bool finished;
};

static const struct option_spec options[] = {
    {"associations", 's', NULL, option_set_flag, AT(with_associations),
     "list users and accounts with their associations"},
    {"immediate", 'i', NULL, option_set_flag, AT(immediate), "make changes without asking"},
    {"quiet", 'Q', NULL, option_set_flag, AT(quiet), "tell only of errors"},
    {"readonly", 'r', NULL, option_set_flag, AT(read_only), "refuse to change anything"},
    TABLE_OPTIONS(struct sacctmgr),
    {"verbose", 'v', .help = "there is no more to tell", .support = OPTION_IGNORED},
    CLIENT_REASON_OPTION,
    SLURM_COMMON_OPTIONS(struct sacctmgr, 'h'),
};

static const struct option_table table = {options, COUNT_OF(options)};

static const char help[] =
    "\nCommands:\n"
    "  list|show ENTITY [CONDITION]... [WithAssoc] [Format=FIELDS]\n"
    "  add|create ENTITY NAMES [SETTING]...\n"
    "  modify ENTITY [where] CONDITION... set SETTING...\n"
    "  delete|remove ENTITY [where] CONDITION...\n"
    "Entities: account, user, association, qos, coordinator, cluster, tres, configuration\n";

enum action {
    STATEMENT,
    SET_FLAG,
    SHOW_HELP,
    SHOW_VERSION,
    IGNORE,
    REFUSE,
};

static const struct command {
    struct slurm_keyword keyword;
    enum action action;
    size_t detail; /* a verb, or where a flag is */
    const char *why;
} commands[] = {
    {{"list", 2}, STATEMENT, SLURM_LIST},
    {{"show", 3}, STATEMENT, SLURM_LIST},
    {{"add", 2}, STATEMENT, SLURM_ADD},
    {{"create", 2}, STATEMENT, SLURM_ADD},
    {{"modify", 1}, STATEMENT, SLURM_MODIFY},
    {{"update", 1}, STATEMENT, SLURM_MODIFY},
    {{"delete", 3}, STATEMENT, SLURM_DELETE},
    {{"remove", 3}, STATEMENT, SLURM_DELETE},
    {{"associations", 3}, SET_FLAG, AT(with_associations)},
    {{"exit", 2}, SET_FLAG, AT(finished)},
    {{"quit", 4}, SET_FLAG, AT(finished)},
    {{"quiet", 4}, SET_FLAG, AT(quiet)},
    {{"readonly", 4}, SET_FLAG, AT(read_only)},
    {{"help", 2}, SHOW_HELP},
    {{"version", 4}, SHOW_VERSION},
    {{"verbose", 4}, IGNORE, 0, "there is no more to tell"},
    {{"archive", 3}, REFUSE, 0, "history stays in the controller's store"},
    {{"clear", 3}, REFUSE, 0, "use 'sdiag --reset'"},
    {{"dump", 3}, REFUSE, 0, "use 'sacctmgr -P list associations'"},
    {{"load", 2},
     REFUSE,
     0,
     "declare accounts in the site file, or give commands on standard input"},
    {{"reconfigure", 4}, REFUSE, 0, "use 'drover reload'"},
    {{"rollup", 2}, REFUSE, 0, "sreport reads the jobs themselves"},
    {{"shutdown", 4}, REFUSE, 0, "accounting is a part of the controller"},
};

/* Only a terminal is asked, but any input may answer. */
static bool is_confirmed(void)
{
    if (isatty(STDIN_FILENO)) {
        printf("Would you like to commit changes? (You have %d seconds to decide)\n(N/y): ",
               DECISION_S);
        if (fflush(stdout) != 0 ||
            poll(&(struct pollfd){STDIN_FILENO, POLLIN}, 1, DECISION_S * 1000) <= 0)
            return false;
    }
    char line[64];
    if (!fgets(line, sizeof line, stdin))
        return false;
    char *answer = line + strspn(line, " \t");
    answer[strcspn(answer, " \t\r\n")] = '\0';
    return strcasecmp(answer, "y") == 0 || strcasecmp(answer, "yes") == 0;
}

static enum err_code commit(const struct sacctmgr *sacctmgr, struct account_plan *plan,
                            bool *changed, struct err *err)
{
    static const char *const nothing[] = {[SLURM_ADD] = " Nothing new added.",
                                          [SLURM_MODIFY] = " Nothing modified",
                                          [SLURM_DELETE] = " Nothing deleted"};
    if (sacctmgr->read_only)
        return err_set(err, ERR_DENIED, "Can't run this command in readonly mode.");
    TRY(sacctmgr_plan(plan, err));
    if (plan->changes.n_changes == 0) {
        puts(nothing[plan->statement->verb]);
        return ERR_NONE;
    }
    if (!sacctmgr->immediate) {
        fputs(buf_text(&plan->story), stdout);
        if (!is_confirmed()) {
            puts(" Changes Discarded");
            if (!isatty(STDIN_FILENO))
                report_note("give -i to make changes without being asked");
            return ERR_NONE;
        }
    }
    Reply *reply = NULL;
    TRY(client_ask(CALL__BODY_CHANGE_ACCOUNTS, &plan->changes, &plan->statement->arena, &reply,
                   err));
    if (sacctmgr->immediate && !sacctmgr->quiet)
        fputs(buf_text(&plan->story), stdout);
    report_notices(reply->acted->notices, reply->acted->n_notices);
    *changed = true;
    return ERR_NONE;
}

static enum err_code run_statement(const struct sacctmgr *sacctmgr, enum slurm_verb verb,
                                   char **words, size_t count, bool *done, struct err *err)
{
    AUTO_SLURM_STATEMENT struct slurm_statement statement = {0};
    TRY(slurm_statement_parse(&statement, verb, words, count, err));
    report_notices(statement.ignored.items, statement.ignored.count);
    statement.where.with_associations |= sacctmgr->with_associations;
    AccountList *list = NULL;
    TRY(call_list_accounts(&statement.arena, &list, err));
    struct slurm_tree tree = slurm_tree_new(list, &statement.arena);
    *done = verb == SLURM_LIST;
    if (verb == SLURM_LIST)
        return sacctmgr_list(&statement, &tree, sacctmgr->style, err);
    struct account_plan plan = {&statement, &tree, CHANGE_ACCOUNTS__INIT};
    enum err_code code = commit(sacctmgr, &plan, done, err);
    buf_free(&plan.story);
    return code;
}

static int run_command(void *context, char **words, size_t count)
{
    struct sacctmgr *sacctmgr = context;
    const struct command *command = SLURM_KEYWORD_FIND(commands, words[0]);
    struct err err;
    bool done = command && command->action != REFUSE;
    if (!command) {
        report_error("invalid keyword: %.80s", words[0]);
    } else if (command->action == SET_FLAG) {
        *(bool *)((char *)sacctmgr + command->detail) = true;
    } else if (command->action == SHOW_HELP) {
        fputs(help, stdout);
    } else if (command->action == SHOW_VERSION) {
        puts(SLURM_VERSION_LINE);
    } else if (command->action == IGNORE) {
        report_warning("'%s' is ignored: %s", command->keyword.name, command->why);
    } else if (command->action == REFUSE) {
        report_error("'%s' is not supported: %s", command->keyword.name, command->why);
    } else if (run_statement(sacctmgr, (enum slurm_verb)command->detail, words + 1, count - 1,
                             &done, &err)) {
        /* Slurm's phrases for these are about jobs. */
        if (err.code == ERR_BAD_ACCOUNT || err.code == ERR_BAD_QOS || err.code == ERR_UNSUPPORTED)
            err.code = ERR_INVALID;
        return slurm_report_failure(NULL, &err);
    }
    return done ? EXIT_SUCCESS : EXIT_FAILURE;
}

int sacctmgr_main(int argc, char **argv)
{
    struct sacctmgr sacctmgr = {0};
    struct err err;
    int first = 0;
    int status = EXIT_SUCCESS;
    if (options_parse(&table, argc, argv, &sacctmgr, &first, &err))
        return slurm_report_usage(&err);
    if (slurm_common_finishes(&sacctmgr.common, &table, SYNOPSIS, &status)) {
        if (sacctmgr.common.help)
            fputs(help, stdout);
        return status;
    }
    if (first == argc)
        return console_run(run_command, &sacctmgr, &sacctmgr.finished);
    return run_command(&sacctmgr, argv + first, (size_t)(argc - first));
}
