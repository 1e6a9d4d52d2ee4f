#include "dialect/alteration.h"

#include <stdlib.h>

#include "model/wire.h"

static void take_value(JobEdit *edit, const Submit *wanted)
{
    const JobRequest *request = wanted->request;
    const Resources *resources = request->resources;
    const struct {
        JobField field;
        char *text;
        int64_t number;
    } values[] = {
        {JOB_FIELD__ACCOUNT, request->account},
        {JOB_FIELD__BEGIN_MS, "", request->begin_ms},
        {JOB_FIELD__COMMENT, request->comment},
        {JOB_FIELD__DEADLINE_MS, "", request->deadline_ms},
        {JOB_FIELD__MAIL_EVENTS, "", request->mail_events},
        {JOB_FIELD__MAIL_TO, request->mail_to},
        {JOB_FIELD__NAME, request->name},
        {JOB_FIELD__NICE, "", request->nice},
        {JOB_FIELD__NO_REQUEUE, "", request->no_requeue},
        {JOB_FIELD__PARTITIONS, resources->n_partitions ? resources->partitions[0] : ""},
        {JOB_FIELD__QOS, request->qos},
        {JOB_FIELD__THROTTLE, "", wanted->array_throttle},
        {JOB_FIELD__TIME_LIMIT_S, "", request->time_limit_s},
        {JOB_FIELD__WCKEY, request->wckey},
    };
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        if (values[i].field == edit->field) {
            edit->text = values[i].text;
            edit->number = values[i].number;
            return;
        }
    }
    abort(); /* a row names a field of the Batch or of the Resources, and not the whole */
}

void alteration_add_edit(ActOnJobs *act, JobField field, const Submit *wanted, struct arena *arena)
{
    for (size_t i = 0; i < act->n_edits; i++)
        if (act->edits[i]->field == field)
            return;
    JobEdit *edit = wire_new(arena, &job_edit__descriptor);
    edit->field = field;
    if (field == JOB_FIELD__ALL_RESOURCES || field == JOB_FIELD__MANNER_OF_RUNNING)
        edit->request = wanted->request;
    else if (field == JOB_FIELD__DEPENDENCIES)
        edit->dependencies = wanted->dependencies;
    else
        take_value(edit, wanted);
    ARENA_PUSH(arena, act->edits, act->n_edits, edit);
}
