/* scontrol_update.c - finds what `scontrol update` is to change. */
#include <string.h>

#include "base/catalogue.h"
#include "cli/slurm/scontrol.h"
#include "dialect/slurm/keywords.h"

/* The first row whose key is among the words decides what is updated. */
static const struct target {
    struct slurm_keyword keyword;
    scontrol_fn *update;
    size_t variant;
    const char *refusal;
} targets[] = {
    {{"JobId", 3}, scontrol_update_jobs, true},
    {{"JobName", 4}, scontrol_update_jobs, false},
    {{"Name", 2}, scontrol_update_jobs, false},
    {{"ReservationName", 3}, scontrol_change_reservation, CHANGE_RESERVATION__VERB__UPDATE},
    {{"NodeName", 3}, scontrol_update_nodes},
    {{"PartitionName", 3}, .refusal = SCONTROL_SITE_FILE_ONLY},
    {{"StepId", 4}, .refusal = "a step's time limit is fixed when it starts"},
    {{"FrontendName", 2}, .refusal = "there are no front ends"},
    {{"SlurmctldDebug", 2}, .refusal = "a daemon's log level is set when it starts"},
};

void scontrol_catalogue_targets(void)
{
    for (size_t i = 0; i < COUNT_OF(targets); i++)
        catalogue_add("update", targets[i].keyword.name,
                      targets[i].update ? OPTION_HONOURED : OPTION_REFUSED, targets[i].refusal);
}

enum err_code scontrol_update(struct scontrol_request *request, struct err *err)
{
    for (const struct target *target = targets; target < targets + COUNT_OF(targets); target++) {
        for (size_t i = 0; i < request->count; i++) {
            if (!slurm_keyword_value_for(request->words[i], target->keyword.name,
                                         target->keyword.shortest))
                continue;
            if (!target->update)
                return err_set(err, ERR_INVALID, "update %s is not supported: %s",
                               target->keyword.name, target->refusal);
            request->variant = target->variant;
            return target->update(request, err);
        }
    }
    return err_set(
        err, ERR_INVALID,
        "No valid entity in update command: give JobId=, JobName=, NodeName= or ReservationName=");
}
