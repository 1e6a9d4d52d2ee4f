#include "why/staging.h"

#include "model/staging.h"
#include "why/past.h"

static const char *copying(const struct voice *voice, const StagingProgress *progress,
                           const char *way)
{
    if (progress && progress->errand_id)
        return SAY(voice, "files are being staged %s, on %s", way, progress->node);
    if (progress && progress->interruptions)
        return SAY(voice, "files wait to be staged %s again, after an interruption on %s", way,
                   progress->node);
    return SAY(voice, "files wait for their turn to be staged %s, on a node that is in service",
               way);
}

const char *staging_in_sentence(const struct voice *voice, const Job *job)
{
    return SAY(voice, "Its %s", copying(voice, job->staging, "in"));
}

const char *staging_out_summary(const struct voice *voice, const Job *job)
{
    const StagingProgress *progress = job->staging;
    if (!progress ||
        (!job_is_staging_out(job) && progress->outward != STAGING_PROGRESS__OUTWARD__UNDONE))
        return NULL;
    Job script = *job;
    script.state = progress->script_state;
    script.reason = progress->script_reason;
    const char *cause = past_cause(voice, &script);
    if (job_is_staging_out(job))
        return SAY(voice, "%s, and has given up its nodes. Its %s", cause,
                   copying(voice, progress, "out"));
    const char *text = SAY(voice, "%s, but its files were not staged out%s%s", cause,
                           *progress->failure ? ": " : "", progress->failure);
    if (progress->kept_until_ms <= voice->now_ms)
        return text;
    return SAY(voice,
               "%s. They are where it left them, and safe from a purge until %s. To try again: "
               "drover restage %s",
               text, phrase_instant(voice, progress->kept_until_ms), phrase_job_id(voice, job));
}
