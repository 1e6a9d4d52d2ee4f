#include "api/resources/job_choice.h"

#include <string.h>
#include <unistd.h>

#include "api/resources/arguments.h"
#include "base/number.h"
#include "base/strlist.h"
#include "cli/own/job_lookup.h"
#include "cli/own/job_sheet.h"
#include "dialect/slurm/names.h"
#include "model/job.h"
#include "model/wire.h"

static const struct option_spec lists[] = {
    {"user", .apply = selection_option_users},
    {"name", .apply = selection_option_names},
    {"partition", .apply = selection_option_partitions},
    {"account", .apply = selection_option_accounts},
    {"qos", .apply = selection_option_qos},
    {"reservation", .apply = selection_option_reservations},
    {"node", .apply = selection_option_nodes},
};

static enum err_code read_states(const char *text, struct selection *selection, struct err *err)
{
    AUTO_STRLIST struct strlist words = {0};
    strlist_split(&words, text, ",");
    uint32_t all = 0;
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i];
        uint32_t states = 0;
        for (JobState state = 0; state <= JOB_STATE__PREEMPTED; state++)
            if (strcmp(word, job_sheet_state(state)) == 0 ||
                strcmp(word, job_state_is_final(state) ? "ended" : "active") == 0)
                states |= SLURM_STATE_BIT(state);
        if (!states)
            return err_set(err, ERR_INVALID,
                           "state: '%.60s' is not one such as waiting, running, active or ended",
                           word);
        all |= states;
    }
    selection_set_states(selection, all);
    return all ? ERR_NONE : err_set(err, ERR_INVALID, "state is empty");
}

enum err_code job_choice_read(const struct api_request *request, struct selection *selection,
                              struct err *err)
{
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        const char *value = argument_text(request, lists[i].name);
        if (value && lists[i].apply(selection, &lists[i], value, err))
            return err_prefix(err, "%s", lists[i].name);
        if (selection_matches_nothing(selection))
            return err_set(err, ERR_INVALID, "%s is empty", lists[i].name);
    }
    char *jobs = argument_text(request, "job");
    char *search = argument_text(request, "search");
    const char *states = argument_text(request, "state");
    if (jobs && job_lookup_read_ids(selection, (struct operands){&jobs, 1}, err))
        return err_prefix(err, "job");
    if (states)
        TRY(read_states(states, selection, err));
    if (search)
        selection->filter.search = search;
    if (!argument_flag(request, "mine"))
        return ERR_NONE;
    if (selection->filter.n_uids > 0)
        return err_set(err, ERR_INVALID, "give one of mine and user");
    selection_add_user(selection, getuid());
    return ERR_NONE;
}

enum err_code job_choice_one(const struct api_request *request, bool takes_step, JobFilter **filter,
                             struct err *err)
{
    struct arena *arena = request->arena;
    struct slurm_job_id id;
    TRY(slurm_parse_job_id(slurm_respell_job_id(api_text(request, "job"), arena), arena, &id, err));
    int64_t step = 0;
    if (id.step && (!takes_step || number_parse(id.step, 0, INT32_MAX, &step, err)))
        return err_set(err, ERR_UNSUPPORTED, "'%.80s' is a step; name its job", id.text);
    id.ref->has_step = id.step != NULL;
    id.ref->step = (uint32_t)step;
    *filter = wire_new(arena, &job_filter__descriptor);
    ARENA_PUSH(arena, (*filter)->jobs, (*filter)->n_jobs, id.ref);
    return ERR_NONE;
}
