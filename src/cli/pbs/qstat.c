#include "cli/pbs/qstat.h"

#include <string.h>

#include "base/strlist.h"
#include "cli/commands.h"
#include "cli/q_choice.h"
#include "net/people.h"

#define AT(member) offsetof(struct qstat, member)

static enum err_code set_alternative(void *settings, const struct option_spec *option,
                                     const char *value, UNUSED struct err *err)
{
    struct qstat *qstat = settings;
    qstat->layout.alternative = true;
    if (option->field)
        *(bool *)option_member(settings, option) = true;
    if (option->letter == 'u')
        qstat->users = value;
    if (option->letter == 'i' || option->letter == 'r')
        qstat->states = option->letter == 'i' ? "QHW" : "RSEB";
    if (option->letter == 'H')
        qstat->states = "F";
    return ERR_NONE;
}

static const struct option_spec rows[] = {
    {NULL, '1', NULL, option_set_flag, AT(layout.on_one_line),
     "put -n and -s on the job's own line"},
    {NULL, 'a', NULL, set_alternative, 0, "the listing with sizes and limits"},
    {NULL, 'B', NULL, option_set_flag, AT(lists_server), "the server"},
    {NULL, 'c', NULL, option_set_flag, AT(hides_ended), "leave out jobs that have ended (Torque)"},
    {NULL, 'D', "TEXT", option_set_text, AT(printer.delimiter), "the delimiter of -F dsv"},
    {NULL, 'e', .help = "every queue runs its own jobs", .support = OPTION_IGNORED},
    {NULL, 'E', .help = "there is one server", .support = OPTION_IGNORED},
    {NULL, 'f', NULL, option_set_flag, AT(full), "every attribute"},
    {NULL, 'F', "json|dsv", pbs_choose_format, AT(printer), "the layout of -f (Pro)"},
    {NULL, 'G', NULL, set_alternative, AT(layout.in_gigabytes), "memory in whole gigabytes"},
    {NULL, 'H', NULL, set_alternative, AT(with_history), "only jobs that have ended (Pro)"},
    {NULL, 'i', NULL, set_alternative, 0, "only jobs that wait"},
    {NULL, 'J', NULL, option_set_flag, AT(only_arrays), "only arrays (Pro)"},
    {NULL, 'l', NULL, option_set_flag, AT(layout.wide), "as -w (Torque)"},
    {NULL, 'M', .help = "memory is shown in bytes, not words", .support = OPTION_IGNORED},
    {NULL, 'n', NULL, set_alternative, AT(layout.with_hosts), "with each job's nodes"},
    {NULL, 'p', NULL, option_set_flag, AT(layout.with_progress), "the percentage done (Pro)"},
    {NULL, 'q', NULL, option_set_flag, AT(lists_limits), "queues, with their limits"},
    {NULL, 'Q', NULL, option_set_flag, AT(lists_queues), "queues"},
    {NULL, 'r', NULL, set_alternative, 0, "only jobs that run"},
    {NULL, 'R', .help = "there are no disk reservations", .support = OPTION_IGNORED},
    {NULL, 's', NULL, set_alternative, AT(layout.with_comment), "with why each job waits"},
    {NULL, 't', NULL, option_set_flag, AT(with_tasks), "each task of an array"},
    {NULL, 'T', NULL, set_alternative, AT(layout.with_start), "when jobs should start (Pro)"},
    {NULL, 'u', "USERS", set_alternative, 0, "only these users' jobs"},
    {NULL, 'w', NULL, option_set_flag, AT(layout.wide), "wider columns"},
    {NULL, 'x', NULL, option_set_flag, AT(x), "XML (Torque), or with jobs that have ended (Pro)"},
    {"xml", 0, NULL, option_set_flag, AT(wants_xml), "XML"},
    {"json", 0, NULL, option_set_flag, AT(wants_json), "as -f -F json"},
    PBS_COMMON_OPTIONS(struct qstat),
};

/* As in PBS, a user who is not known has no jobs. */
static void choose_users(struct qstat *qstat)
{
    AUTO_STRLIST struct strlist names = {0};
    strlist_split(&names, qstat->users, ",");
    for (size_t i = 0; i < names.count; i++) {
        uint32_t uid = UINT32_MAX;
        struct err unknown;
        *strchrnul(names.items[i], '@') = '\0';
        if (people_parse_user(names.items[i], &uid, &unknown))
            uid = UINT32_MAX;
        ARENA_PUSH(&qstat->command->arena, qstat->filter.uids, qstat->filter.n_uids, uid);
    }
}

static int run(struct qstat *qstat)
{
    struct err err;
    if (pbs_open_view(qstat->command, &qstat->view, &err))
        return pbs_fail(qstat->command, &err, NULL);
    bool is_pro = qstat->view.flavour == DIALECT__PBS_PRO;
    if (qstat->wants_xml || (qstat->x && !is_pro && !qstat->only_ids))
        qstat->printer.format = PBS_AS_XML;
    if (qstat->wants_json)
        qstat->printer.format = PBS_AS_JSON;
    qstat->full |= qstat->printer.format != PBS_AS_TEXT;
    qstat->with_history |= is_pro && qstat->x;
    qstat->with_tasks |= qstat->only_ids && !is_pro;
    qstat->hides_ended |= is_pro && !qstat->with_history;
    qstat->printer.view = &qstat->view;
    if (qstat->users)
        choose_users(qstat);
    bool lists_jobs = !qstat->lists_queues && !qstat->lists_limits && !qstat->lists_server;
    if (lists_jobs ? qstat_list_jobs(qstat, &err) : qstat_list_queues(qstat, &err))
        return pbs_fail(qstat->command, &err, NULL);
    pbs_print_end(&qstat->printer);
    return qstat->status;
}

int pbs_qstat(struct q_command *command)
{
    static const struct option_table table = {rows, COUNT_OF(rows)};
    static const struct pbs_syntax syntax = {&table, "[OPTION]... [JOB | QUEUE | @SERVER]..."};
    struct qstat qstat = {.command = command, .filter = JOB_FILTER__INIT};
    qstat.operands = pbs_begin(command, &syntax, &qstat, &qstat.common, &qstat.status);
    return qstat.operands ? run(&qstat) : qstat.status;
}

static enum err_code set_filter(void *settings, const struct option_spec *option, const char *value,
                                UNUSED struct err *err)
{
    struct qstat *qstat = settings;
    struct arena *arena = &qstat->command->arena;
    JobFilter *filter = &qstat->filter;
    char *text = arena_strdup(arena, value ? value : "");
    if (option->letter == 'N')
        ARENA_PUSH(arena, filter->names, filter->n_names, text);
    else if (option->letter == 'A')
        ARENA_PUSH(arena, filter->accounts, filter->n_accounts, text);
    else if (option->letter == 'q' && *text != '@')
        ARENA_PUSH(arena, filter->partitions, filter->n_partitions, strsep(&text, "@"));
    if (option->letter == 'H') {
        qstat->with_history = true;
        qstat->states = "FC";
    }
    return ERR_NONE;
}

static int qselect(struct q_command *command)
{
    static const struct option_spec choices[] = {
        {NULL, 'A', "ACCOUNT", set_filter, 0, "jobs of this account"},
        {NULL, 'H', NULL, set_filter, 0, "only jobs that have ended"},
        {NULL, 'J', NULL, option_set_flag, AT(only_arrays), "only arrays"},
        {NULL, 'N', "NAME", set_filter, 0, "jobs of this name"},
        {NULL, 'q', "QUEUE", set_filter, 0, "jobs in this queue"},
        {NULL, 's', "STATES", option_set_text, AT(states), "jobs in any of these states, as in QR"},
        {NULL, 'T', NULL, option_set_flag, AT(with_tasks), "each task of an array, as in Torque"},
        {NULL, 'u', "USERS", option_set_text, AT(users), "these users' jobs"},
        {NULL, 'x', NULL, option_set_flag, AT(x), "with jobs that have ended"},
        PBS_COMMON_OPTIONS(struct qstat),
    };
    static const struct option_table table = {choices, COUNT_OF(choices)};
    static const struct pbs_syntax syntax = {&table, "[OPTION]..."};
    struct qstat qstat = {.command = command, .filter = JOB_FILTER__INIT, .only_ids = true};
    qstat.operands = pbs_begin(command, &syntax, &qstat, &qstat.common, &qstat.status);
    return qstat.operands ? run(&qstat) : qstat.status;
}

int qselect_main(int argc, char **argv)
{
    return q_run_pbs(argc, argv, qselect);
}
