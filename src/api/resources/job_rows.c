#include "api/resources/job_rows.h"

#include "api/resources/document.h"
#include "base/clock.h"
#include "cli/own/job_sheet.h"
#include "sheet/forms.h"

json_t *job_rows(Job *const *jobs, size_t count)
{
    AUTO_SHEET struct sheet sheet = job_sheet(jobs, count, clock_wall_ms());
    json_t *rows = sheet_to_json(&sheet);
    for (size_t i = 0; i < count; i++) {
        json_t *row = json_array_get(rows, i);
        const Job *job = jobs[i];
        put_count(row, "id", (int64_t)job->id);
        put_count_if_any(row, "array_id", job->array ? (int64_t)job->array->id : 0);
        put_count(row, "attempt", job->attempt);
        put_text_if_any(row, "account", job->request->account);
        put_text_if_any(row, "qos", job->request->qos);
        put_count(row, "priority", job->priority);
    }
    return rows;
}

json_t *job_counts(const uint64_t *counts, size_t state_count)
{
    json_t *object = json_object();
    for (size_t state = 0; state < state_count; state++)
        if (counts[state] > 0)
            put_count(object, job_sheet_state((JobState)state), (int64_t)counts[state]);
    return object;
}
