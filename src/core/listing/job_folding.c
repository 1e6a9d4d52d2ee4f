#include "core/listing/job_folding.h"

#include <string.h>

#include "core/jobs/interner.h"
#include "core/jobs/particulars.h"

enum {
    BYTES_A_ROW = 20
};

/* All in which plain jobs can differ, besides the columns. */
struct kind {
    uint64_t owner;
    uint64_t request;
    uint32_t hold;
    uint32_t held_by_uid;
};

struct model {
    struct kind kind;
    uint32_t number;
    int64_t submit_ms;
    int64_t eligible_ms;
};

struct job_folding {
    GHashTable *models; /* by kind */
    struct arena arena; /* for them */
    uint32_t sent_whole;
    FoldedJobs piece;
    struct buf texts;
};

static guint hash_kind(const void *key)
{
    const struct kind *kind = key;
    return (guint)((kind->owner << 32 ^ kind->request) * UINT64_C(0x9e3779b97f4a7c15) >> 32);
}

static gboolean is_same_kind(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct kind)) == 0;
}

struct job_folding *job_folding_new(void)
{
    struct job_folding *folding = xmalloc(sizeof *folding);
    *folding =
        (struct job_folding){g_hash_table_new(hash_kind, is_same_kind), .piece = FOLDED_JOBS__INIT};
    return folding;
}

void job_folding_free(struct job_folding *folding)
{
    if (!folding)
        return;
    g_hash_table_destroy(folding->models);
    arena_free(&folding->arena);
    buf_free(&folding->texts);
    free(folding);
}

/* Nothing has happened to it since it was submitted, but for holds and changes to its request. */
static bool is_plain(const Job *job)
{
    return job->state == JOB_STATE__PENDING && !job->array && !job->dependencies && !job->staging &&
           !job->attempt && !job->not_before_ms && !job->mailed && !job->step_count &&
           !job->errand_count && !job->preemptions && !job->is_restored && !job->in_error &&
           !*job->explanation;
}

/* NULL if there is none, and the job is then the model for those to come. */
static const struct model *find_model(struct job_folding *folding, const struct core *core,
                                      const Job *job)
{
    struct model own = {{intern_serial(core->interner, job->owner),
                         intern_serial(core->interner, job->request), job->hold, job->held_by_uid},
                        folding->sent_whole + 1,
                        job->submit_ms,
                        job->eligible_ms};
    const struct model *found = g_hash_table_lookup(folding->models, &own);
    if (!found)
        g_hash_table_add(folding->models, arena_copy(&folding->arena, &own, sizeof own));
    return found;
}

bool job_folding_add(struct job_folding *folding, const struct core *core, const struct job *job,
                     uint32_t priority, Reason reason, struct arena *arena)
{
    const Job *record = &job->record;
    const struct model *model = is_plain(record) ? find_model(folding, core, record) : NULL;
    FoldedJobs *piece = &folding->piece;
    ARENA_PUSH(arena, piece->models, piece->n_models, model ? model->number : 0);
    if (!model) {
        folding->sent_whole++;
        return false;
    }
    ARENA_PUSH(arena, piece->ids, piece->n_ids, record->id);
    ARENA_PUSH(arena, piece->submit_ms, piece->n_submit_ms, record->submit_ms - model->submit_ms);
    ARENA_PUSH(arena, piece->eligible_ms, piece->n_eligible_ms,
               record->eligible_ms - model->eligible_ms);
    ARENA_PUSH(arena, piece->priorities, piece->n_priorities, priority);
    ARENA_PUSH(arena, piece->reasons, piece->n_reasons, reason);
    buf_add_with_nul(&folding->texts, particulars_name(job->particulars));
    buf_add_with_nul(&folding->texts, particulars_comment(job->particulars));
    return true;
}

size_t job_folding_bytes(const struct job_folding *folding)
{
    return folding->piece.n_ids * BYTES_A_ROW + folding->texts.len;
}

FoldedJobs *job_folding_end_piece(struct job_folding *folding, struct arena *arena)
{
    FoldedJobs *piece = arena_copy(arena, &folding->piece, sizeof *piece);
    piece->texts = (ProtobufCBinaryData){
        folding->texts.len, arena_copy(arena, folding->texts.data, folding->texts.len)};
    folded_jobs__init(&folding->piece);
    buf_truncate(&folding->texts, 0);
    return piece;
}
