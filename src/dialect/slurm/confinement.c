/* confinement.c - the options for hardware threads and for ulimits. */
#include <string.h>

#include "base/strlist.h"
#include "dialect/slurm/translate.h"
#include "model/ulimits.h"

static const struct {
    const char *name;
    bool one_thread_per_core;
} hints[] = {
    {"compute_bound", true},
    {"memory_bound", true},
    {"multithread", false},
    {"nomultithread", true},
};

static enum err_code apply_hint(Chunk *chunk, const char *word, struct err *err)
{
    for (size_t i = 0; i < COUNT_OF(hints); i++) {
        if (strcasecmp(word, hints[i].name) == 0) {
            chunk->one_thread_per_core = hints[i].one_thread_per_core;
            return ERR_NONE;
        }
    }
    return err_set(err, ERR_INVALID,
                   "'%.60s' is not compute_bound, memory_bound, multithread or nomultithread",
                   word);
}

SLURM_TRANSLATOR(slurm_set_hints)
{
    AUTO_STRLIST struct strlist words = {0};
    strlist_split(&words, setting->value, ",;");
    for (size_t i = 0; i < words.count; i++)
        TRY(apply_hint(slurm_request_chunk(request), words.items[i], err));
    return ERR_NONE;
}

/* Of this and --hint the later layer counts, and this within a layer. */
SLURM_TRANSLATOR(slurm_set_threads)
{
    uint32_t threads = 0;
    TRY(slurm_set_count(request, setting, &threads, err));
    if (setting->layer >= request->options->settings[SLURM_OPT_HINT].layer)
        slurm_request_chunk(request)->one_thread_per_core = threads == 1;
    return ERR_NONE;
}

static enum err_code gather_limits(struct slurm_request *request, const char *choice,
                                   struct err *err)
{
    Batch *batch = request->submit->request->batch;
    return ulimits_gather(choice, request->options->arena, &batch->limits, &batch->n_limits, err);
}

SLURM_TRANSLATOR(slurm_set_limits)
{
    return gather_limits(request, setting->value ? setting->value : "ALL", err);
}

enum err_code slurm_set_usual_limits(struct slurm_request *request, struct err *err)
{
    const struct slurm_setting *choice = &request->options->settings[SLURM_OPT_PROPAGATE];
    return slurm_setting_counts(choice) ? ERR_NONE : gather_limits(request, NULL, err);
}
