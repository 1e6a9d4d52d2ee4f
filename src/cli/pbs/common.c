#include "cli/pbs/common.h"

#include <errno.h>
#include <string.h>

#include "base/catalogue.h"
#include "base/clock.h"
#include "base/text.h"
#include "cli/calls.h"
#include "cli/report.h"
#include "dialect/pbs/errors.h"
#include "dialect/pbs/request.h"
#include "dialect/pbs/values.h"
#include "model/job_number.h"
#include "model/wire.h"

static void catalogue_names(const char *section, const struct pbs_names *names)
{
    for (size_t i = 0; i < names->count; i++)
        if (!names->rows[i].letter)
            catalogue_add(section, names->rows[i].name, names->rows[i].support,
                          names->rows[i].help);
}

bool pbs_answer_questions(const struct q_command *command, const struct pbs_syntax *syntax,
                          struct pbs_common common)
{
    if (common.help) {
        printf("usage: %s %s\n", program_invocation_short_name, syntax->synopsis);
        options_print_help(syntax->table, stdout);
        if (catalogue_is_wanted() && syntax->describes_job) {
            catalogue_names("Resources of -l", &pbs_resource_names);
            catalogue_names("Attributes of -W", &pbs_attribute_names);
        }
    } else if (common.version) {
        printf("%s%s\n", command->dialect == DIALECT__PBS_PRO ? "pbs_version = " : "Version: ",
               pbs_version(command->dialect));
    }
    return common.help || common.version;
}

int pbs_refuse_usage(const struct pbs_syntax *syntax, const struct err *err)
{
    report_note("%s", err->message);
    fprintf(stderr, "usage: %s %s\n", program_invocation_short_name, syntax->synopsis);
    return PBS_EXIT_USAGE;
}

char **pbs_begin(struct q_command *command, const struct pbs_syntax *syntax, void *settings,
                 const struct pbs_common *common, int *status)
{
    int first = 0;
    struct err err;
    *status = EXIT_SUCCESS;
    if (options_parse(syntax->table, command->argc, command->argv, settings, &first, &err)) {
        *status = pbs_refuse_usage(syntax, &err);
        return NULL;
    }
    if (pbs_answer_questions(command, syntax, *common))
        return NULL;
    if (syntax->needs_operand && first == command->argc) {
        err_fill(&err, ERR_INVALID, "an operand is missing");
        *status = pbs_refuse_usage(syntax, &err);
        return NULL;
    }
    return command->argv + first;
}

int pbs_fail(const struct q_command *command, const struct err *err, const char *subject)
{
    struct pbs_error known = pbs_error(command->dialect, err->code);
    bool is_all = subject && (err->code == ERR_NO_SUCH_JOB || err->code == ERR_NO_SUCH_PARTITION);
    if (!known.phrase)
        report_note("%s", err->message);
    else if (is_all)
        report_note("%s %s", known.phrase, subject);
    else
        report_note("%s%s%s: %s", known.phrase, subject ? " " : "", subject ? subject : "",
                    err->message);
    return known.exit_status;
}

enum err_code pbs_open_view(struct q_command *command, struct pbs_view *view, struct err *err)
{
    *view = (struct pbs_view){command->dialect, .now_ms = clock_wall_ms()};
    return q_cluster_name(command, &view->server, err);
}

enum err_code pbs_check_server(struct q_command *command, const char *server, struct err *err)
{
    const char *own = NULL;
    if (!*server)
        return ERR_NONE;
    TRY(q_cluster_name(command, &own, err));
    if (text_starts_with(own, server) ||
        (text_starts_with(server, own) && strchr(".:", server[strlen(own)])))
        return ERR_NONE;
    return err_set(err, ERR_INVALID, "cannot connect to server %.80s: this one is %s", server, own);
}

enum err_code pbs_read_id(struct q_command *command, const char *text, JobRef **job,
                          struct err *err)
{
    const char *server = NULL;
    TRY(pbs_parse_id(text, &command->arena, job, &server, err));
    enum err_code code = pbs_check_server(command, server, err);
    if (code == ERR_INVALID)
        code = err->code = ERR_NO_SUCH_JOB;
    return code;
}

static enum err_code list(struct q_command *command, Call *call, JobList **jobs, struct err *err)
{
    Reply *reply = NULL;
    enum err_code code = client_call(call, &command->arena, &reply, err);
    *jobs = code ? wire_new(&command->arena, &job_list__descriptor) : reply->job_list;
    jobs_sort_by_number((*jobs)->jobs, (*jobs)->n_jobs);
    return code == ERR_NO_SUCH_JOB ? ERR_NONE : code;
}

enum err_code pbs_list_jobs(struct q_command *command, ListJobs *asked, JobList **jobs,
                            struct err *err)
{
    Call call = CALL__INIT;
    call.body_case = CALL__BODY_LIST_JOBS;
    call.list_jobs = asked;
    return list(command, &call, jobs, err);
}

enum err_code pbs_list_history(struct q_command *command, JobFilter *filter, int64_t since_ms,
                               JobList **jobs, struct err *err)
{
    ListHistory asked = LIST_HISTORY__INIT;
    asked.filter = filter;
    asked.since_ms = since_ms;
    asked.skips_waiting = true;
    Call call = CALL__INIT;
    call.body_case = CALL__BODY_LIST_HISTORY;
    call.list_history = &asked;
    return list(command, &call, jobs, err);
}

enum err_code pbs_act(struct q_command *command, const ActOnJobs *act, JobRef *job, struct err *err)
{
    JobFilter *filter = job_filter_new(job, &command->arena);
    ActOnJobs asked = *act;
    asked.filter = filter;
    Acted *acted = NULL;
    TRY(call_act_on_jobs(&asked, &command->arena, &acted, err));
    report_notices(acted->notices, acted->n_notices);
    if (acted->n_failures == 0)
        return ERR_NONE;
    enum err_code code = acted->failures[0]->code ? acted->failures[0]->code : ERR_SYSTEM;
    return err_set(err, code, "%s", acted->failures[0]->message);
}
