#include "cli/sge/qstat.h"

#include <string.h>

#include "base/compare.h"
#include "base/say.h"
#include "cli/calls.h"
#include "cli/q_command.h"
#include "cli/report.h"
#include "cli/sge/details.h"
#include "cli/sge/offers.h"
#include "cli/xml.h"
#include "dialect/sge/record.h"
#include "model/job.h"

static enum err_code set_grouping(void *settings, UNUSED const struct option_spec *option,
                                  const char *value, struct err *err)
{
    struct qstat *qstat = settings;
    if (!*value || value[strspn(value, "cdt")])
        return err_set(err, ERR_INVALID, "invalid option argument \"%.60s\"; give c, d or t",
                       value);
    qstat->summary |= strchr(value, 'c') != NULL;
    qstat->each_task |= strchr(value, 'd') != NULL;
    qstat->each_slot |= strchr(value, 't') != NULL;
    return ERR_NONE;
}

static enum err_code set_states(void *settings, UNUSED const struct option_spec *option,
                                const char *value, struct err *err)
{
    ((struct qstat *)settings)->states = value;
    for (const char *at = value; *at; at++) {
        if (*at == 'h' && at[1] && strchr("uosdja", at[1]))
            at++;
        else if (!strchr("prszha", *at))
            return err_set(err, ERR_INVALID, "invalid option argument \"%.60s\"", value);
    }
    return ERR_NONE;
}

#define AT(member) offsetof(struct qstat, member)

static const struct option_spec rows[] = {
    {"explain", 0, "a|c|A|E", option_set_flag, AT(explains), "as -f, with why a host is closed"},
    {"ext", 0, NULL, option_set_flag, AT(extended), "add the project, and columns for tickets"},
    {"F", 0, "[NAMES]", sge_option_add, AT(shown_resources),
     "as -f, with each host's resources, or just these"},
    {"f", 0, NULL, option_set_flag, AT(by_queue), "list by queue and host"},
    {"g", 0, "c|d|t", set_grouping, 0, "a line for each queue, each task, or each slot"},
    SGE_HELP_OPTION,
    {"j", 0, "[JOBS]", sge_option_add, AT(choice.jobs), "these ids, names or patterns in full"},
    {"l", 0, "NAME=VALUE,...", sge_option_add, AT(wishes),
     "only queues that offer these now, and jobs that may use them"},
    {"ncb", 0, NULL, NULL, 0, "leave out core bindings, which are never shown"},
    {"ne", 0, NULL, option_set_flag, AT(hides_empty), "with -f, leave out hosts that have no job"},
    {"pe", 0, "NAMES", sge_option_add, AT(environments), "only jobs in these environments"},
    {"pri", .help = "sprio shows what orders the queue", .support = OPTION_IGNORED},
    {"q", 0, "QUEUES", sge_option_add, AT(places), "only these queues, and jobs that may use them"},
    {"qs", 0, "STATES", .help = "sinfo -t chooses nodes by state", .support = OPTION_REFUSED},
    {"r", 0, NULL, option_set_flag, AT(with_requests), "add what each job asked for"},
    {"s", 0, "STATES", set_states, 0, "pending, running, suspended, held or ended: p r s h z"},
    {"t", 0, NULL, option_set_flag, AT(each_slot), "the same as -g t"},
    {"U", 0, "USERS", .help = "every queue is listed", .support = OPTION_IGNORED},
    {"u", 0, "USERS", sge_option_add, AT(choice.users), "these users' jobs; '*' for everyone's"},
    {"urg", .help = "sprio shows what orders the queue", .support = OPTION_IGNORED},
    {"xml", 0, NULL, option_set_flag, AT(xml), "print XML"},
};

/* `kind` is the letter after an h, or 0 for any. */
static bool has_hold(const Job *job, int kind)
{
    bool awaits_jobs =
        job->reason == REASON__DEPENDENCY || job->reason == REASON__DEPENDENCY_FAILED;
    bool awaits_time = job->reason == REASON__BEGIN_TIME && job->request->begin_ms;
    if (kind == 'u')
        return job->hold == HOLD__BY_USER && !job->in_error;
    if (kind == 'o' || kind == 's')
        return job->hold == HOLD__BY_ADMINISTRATOR;
    if (kind == 'j' || kind == 'd')
        return awaits_jobs;
    return awaits_time || (!kind && sge_is_held(job));
}

static bool has_state(const Job *job, const char *letters)
{
    int own = job_state_is_final(job->state)       ? 'z'
              : job->state == JOB_STATE__PENDING   ? 'p'
              : job->state == JOB_STATE__SUSPENDED ? 's'
                                                   : 'r';
    for (const char *at = letters; *at; at++) {
        if (*at == 'h') {
            int kind = at[1] && strchr("uosdja", at[1]) ? *++at : '\0';
            if (own != 'z' && has_hold(job, kind))
                return true;
        } else if (*at == own || (*at == 'a' && own != 'z')) {
            return true;
        }
    }
    return false;
}

/* The names of the chosen instances and of their queues, sorted. */
static struct sge_list list_places(const struct qstat *qstat, struct arena *arena)
{
    struct sge_list names = {0};
    for (size_t i = 0; i < qstat->instances.count; i++) {
        const struct sge_instance *instance = &qstat->instances.items[i];
        ARENA_PUSH(arena, names.items, names.count, instance->name);
        if (i == 0 || instance->queue != instance[-1].queue)
            ARENA_PUSH(arena, names.items, names.count, instance->queue->name);
    }
    if (names.count > 1)
        qsort(names.items, names.count, sizeof(char *), compare_strings);
    return names;
}

static bool is_in_places(const Job *job, const struct sge_list *names)
{
    const Resources *resources = job->request->resources;
    const Placement *placement = job->placement;
    for (size_t i = 0; i < (placement ? placement->n_shares : resources->n_partitions); i++) {
        AUTO_FREE char *name =
            placement ? xasprintf("%s@%s", placement->partition, placement->shares[i]->node)
                      : xstrdup(resources->partitions[i]);
        if (bsearch(&name, names->items, names->count, sizeof(char *), compare_strings))
            return true;
    }
    return false;
}

static bool is_in_environments(const Job *job, const struct sge_list *names)
{
    const Parallel *parallel = job->request->resources->parallel;
    return parallel && sge_list_matches(names, job->placement ? job->placement->environment
                                                              : parallel->environment);
}

static enum err_code gather(struct qstat *qstat, struct arena *arena, struct err *err)
{
    bool chooses_places = qstat->places.count || qstat->wishes.count;
    if (chooses_places || qstat->by_queue || qstat->summary) {
        ClusterInfo *cluster = NULL;
        TRY(call_list_cluster(arena, &cluster, err));
        qstat->instances = sge_find_instances(cluster, &qstat->places, arena);
        if (qstat->places.count && qstat->instances.count == 0)
            return err_set(err, ERR_NO_SUCH_PARTITION, "no queue matches \"%.200s\"",
                           sge_list_text(&qstat->places, arena));
        TRY(sge_keep_offering(&qstat->instances, cluster, &qstat->wishes, arena, err));
    }
    if (qstat->summary)
        return ERR_NONE;
    qstat->choice.in_full = qstat->with_requests;
    qstat->choice.with_ended = strchr(qstat->states, 'z');
    qstat->choice.only_active = !strpbrk(qstat->states, "ahpz");
    TRY(sge_list_jobs(&qstat->choice, arena, &qstat->jobs, err));
    struct sge_list places = list_places(qstat, arena);
    size_t kept = 0;
    for (size_t i = 0; i < qstat->jobs->n_jobs; i++) {
        Job *job = qstat->jobs->jobs[i];
        if (has_state(job, qstat->states) &&
            (!chooses_places || (places.count && is_in_places(job, &places))) &&
            (!qstat->environments.count || is_in_environments(job, &qstat->environments)))
            qstat->jobs->jobs[kept++] = job;
    }
    qstat->jobs->n_jobs = kept;
    return ERR_NONE;
}

static void add_unknown_xml(struct buf *out, const struct sge_list *missing)
{
    struct xml xml = {out};
    xml_open(&xml, "unknown_jobs", "");
    for (size_t i = 0; i < missing->count; i++)
        xml_text(&xml, "ST_name", missing->items[i]);
    xml_close(&xml);
}

static int show_details(struct qstat *qstat, struct buf *out, struct arena *arena)
{
    struct sge_targets targets;
    struct err err;
    qstat->choice.in_full = true;
    if (qstat->choice.users.count == 0)
        ARENA_PUSH(arena, qstat->choice.users.items, qstat->choice.users.count, "*");
    if (sge_find_targets(&qstat->choice, arena, &targets, &err))
        return report_failure(&err);
    if (!qstat->xml) {
        for (size_t i = 0; i < targets.count; i++)
            sge_add_details(out, targets.items[i].records, targets.items[i].count);
        if (targets.count > 0)
            return EXIT_SUCCESS;
        say_to(stderr, "Following jobs do not exist: ");
        say_to(stderr, "%s", sge_list_text(&targets.missing, arena));
        return EXIT_FAILURE;
    }
    buf_add_text(out, QSTAT_XML_HEAD);
    if (targets.count == 0) {
        add_unknown_xml(out, &targets.missing);
        return EXIT_SUCCESS;
    }
    buf_add_text(out, "<detailed_job_info>\n  <djob_info>\n");
    for (size_t i = 0; i < targets.count; i++)
        sge_add_details_xml(out, targets.items[i].records, targets.items[i].count);
    buf_add_text(out, "  </djob_info>\n</detailed_job_info>\n");
    return EXIT_SUCCESS;
}

int sge_qstat(struct q_command *command)
{
    struct qstat qstat = {{{&command->arena}}, .states = "a"};
    int status = EXIT_SUCCESS;
    if (sge_line_finishes(&qstat.common, &(struct option_table){rows, COUNT_OF(rows)}, NULL,
                          command->argv, &status))
        return status;
    qstat.by_queue |= qstat.explains || qstat.shown_resources.count > 0;
    AUTO_BUF struct buf out = {0};
    struct err err;
    if (qstat.choice.jobs.count)
        status = show_details(&qstat, &out, &command->arena);
    else if (gather(&qstat, &command->arena, &err))
        status = report_failure(&err);
    else if (qstat.summary)
        qstat_summarise(&out, &qstat);
    else
        qstat_list(&out, &qstat);
    sge_write(&out);
    return status;
}
