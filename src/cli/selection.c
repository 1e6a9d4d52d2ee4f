#include "cli/selection.h"

#include <limits.h>
#include <unistd.h>

#include "base/hostlist.h"
#include "base/strlist.h"
#include "cli/report.h"
#include "dialect/slurm/names.h"
#include "net/people.h"

void selection_free(struct selection *selection)
{
    arena_free(&selection->arena);
}

enum err_code selection_add_jobs(struct selection *selection, const char *text, struct err *err)
{
    JobFilter *filter = &selection->filter;
    selection->given |= SELECTION_JOBS;
    TRY(slurm_parse_job_ids(text, &selection->arena, &selection->ids, err));
    for (size_t i = filter->n_jobs; i < selection->ids.count; i++) {
        ARENA_PUSH(&selection->arena, filter->jobs, filter->n_jobs, selection->ids.items[i].ref);
        selection->names_steps |= selection->ids.items[i].step != NULL;
    }
    return ERR_NONE;
}

enum err_code selection_option_jobs(void *settings, const struct option_spec *option,
                                    const char *value, struct err *err)
{
    struct selection *selection = option_member(settings, option);
    if (selection->last_option_wins)
        selection->ids.count = selection->filter.n_jobs = 0;
    return selection_add_jobs(selection, value, err);
}

void selection_add_user(struct selection *selection, uint32_t uid)
{
    selection->given |= SELECTION_USERS;
    ARENA_PUSH(&selection->arena, selection->filter.uids, selection->filter.n_uids, uid);
}

static struct selection *begin_users(void *settings, const struct option_spec *option)
{
    struct selection *selection = option_member(settings, option);
    selection->given |= SELECTION_USERS;
    if (selection->last_option_wins)
        selection->filter.n_uids = 0;
    return selection;
}

enum err_code selection_option_users(void *settings, const struct option_spec *option,
                                     const char *value, struct err *err)
{
    struct selection *selection = begin_users(settings, option);
    AUTO_STRLIST struct strlist users = {0};
    strlist_split(&users, value, ",");
    for (size_t i = 0; i < users.count; i++) {
        uint32_t uid = 0;
        if (people_parse_user(users.items[i], &uid, err) == ERR_NONE)
            selection_add_user(selection, uid);
        else if (selection->skips_unknown_users)
            report_error("%s", err->message);
        else
            return err->code;
    }
    return ERR_NONE;
}

enum err_code selection_option_me(void *settings, const struct option_spec *option,
                                  UNUSED const char *value, UNUSED struct err *err)
{
    selection_add_user(begin_users(settings, option), getuid());
    return ERR_NONE;
}

static void add_words(struct selection *selection, enum selection_list list, char ***items,
                      size_t *count, const char *text)
{
    selection->given |= list;
    if (selection->last_option_wins)
        *count = 0;
    AUTO_STRLIST struct strlist words = {0};
    strlist_split(&words, text, ",");
    for (size_t i = 0; i < words.count; i++)
        ARENA_PUSH(&selection->arena, *items, *count,
                   arena_strdup(&selection->arena, words.items[i]));
}

/* Defines an option whose words go, as they are, into a member of the filter. */
#define WORDS_OPTION(name, list, member) \
    enum err_code name(void *settings, const struct option_spec *option, const char *value, \
                       UNUSED struct err *err) \
    { \
        struct selection *selection = option_member(settings, option); \
        JobFilter *filter = &selection->filter; \
        add_words(selection, list, &filter->member, &filter->n_##member, value); \
        return ERR_NONE; \
    }

WORDS_OPTION(selection_option_names, SELECTION_NAMES, names)
WORDS_OPTION(selection_option_partitions, SELECTION_PARTITIONS, partitions)
WORDS_OPTION(selection_option_accounts, SELECTION_ACCOUNTS, accounts)
WORDS_OPTION(selection_option_wckeys, SELECTION_WCKEYS, wckeys)
WORDS_OPTION(selection_option_reservations, SELECTION_RESERVATIONS, reservations)
WORDS_OPTION(selection_option_licences, SELECTION_LICENCES, licences)
WORDS_OPTION(selection_option_qos, SELECTION_QOS, qos)

void selection_set_states(struct selection *selection, uint32_t states)
{
    JobFilter *filter = &selection->filter;
    selection->given |= SELECTION_STATES;
    selection->states = states;
    filter->n_states = 0;
    for (unsigned state = 0; state < sizeof states * CHAR_BIT; state++)
        if (states & SLURM_STATE_BIT(state))
            ARENA_PUSH(&selection->arena, filter->states, filter->n_states, (JobState)state);
}

enum err_code selection_option_states(void *settings, const struct option_spec *option,
                                      const char *value, struct err *err)
{
    struct selection *selection = option_member(settings, option);
    uint32_t states = 0;
    TRY(slurm_parse_states(value, &states, err));
    selection_set_states(selection,
                         selection->last_option_wins ? states : states | selection->states);
    return ERR_NONE;
}

enum err_code selection_option_nodes(void *settings, const struct option_spec *option,
                                     const char *value, struct err *err)
{
    struct selection *selection = option_member(settings, option);
    AUTO_STRLIST struct strlist names = {0};
    if (!selection->last_option_wins && *selection->filter.nodes)
        TRY(hostlist_expand(selection->filter.nodes, &names, err));
    TRY(hostlist_expand(value, &names, err));
    selection->given |= SELECTION_NODES;
    selection->filter.nodes = hostlist_text(&selection->arena, names.items, names.count);
    return ERR_NONE;
}

bool selection_matches_nothing(const struct selection *selection)
{
    const JobFilter *filter = &selection->filter;
    const struct {
        enum selection_list list;
        bool is_empty;
    } lists[] = {
        {SELECTION_JOBS, !filter->n_jobs},
        {SELECTION_USERS, !filter->n_uids},
        {SELECTION_NAMES, !filter->n_names},
        {SELECTION_PARTITIONS, !filter->n_partitions},
        {SELECTION_STATES, !filter->n_states},
        {SELECTION_ACCOUNTS, !filter->n_accounts},
        {SELECTION_QOS, !filter->n_qos},
        {SELECTION_NODES, !*filter->nodes},
        {SELECTION_WCKEYS, !filter->n_wckeys},
        {SELECTION_LICENCES, !filter->n_licences},
        {SELECTION_RESERVATIONS, !filter->n_reservations},
    };
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        if (selection->given & lists[i].list && lists[i].is_empty)
            return true;
    return false;
}
