#include "model/preemption.h"

#include <inttypes.h>
#include <strings.h>

#include "base/strlist.h"

enum {
    MOST_PREEMPTING_QOS = 100
};

static const char *const mode_names[] = {
    [PREEMPT_MODE__PREEMPT_REQUEUE] = "requeue",
    [PREEMPT_MODE__PREEMPT_SUSPEND] = "suspend",
    [PREEMPT_MODE__PREEMPT_CANCEL] = "cancel",
};

const char *preempt_mode_name(PreemptMode mode)
{
    return (size_t)mode < COUNT_OF(mode_names) ? mode_names[mode] : "unknown";
}

enum err_code preempt_mode_parse(const char *name, PreemptMode *mode, struct err *err)
{
    for (size_t i = 0; i < COUNT_OF(mode_names); i++) {
        if (strcasecmp(name, mode_names[i]) == 0) {
            *mode = (PreemptMode)i;
            return ERR_NONE;
        }
    }
    return err_set(err, ERR_INVALID, "'%.60s' is not one of requeue, suspend and cancel", name);
}

void preemption_add_cause(struct buf *out, const Preemption *preemption)
{
    buf_printf(out, "job %" PRIu64 " of %s, ", preemption->for_job, preemption->for_user);
    if (*preemption->condo)
        buf_printf(out, "an owner of the condo %s,", preemption->condo);
    else
        buf_printf(out, "in the QOS %s,", preemption->qos);
    buf_add_text(out, " needed its resources");
    if (preemption->instead_of_suspending)
        buf_add_text(out, ", and more of them than suspending it would free");
}

bool preemption_loses_work(const Preemption *preemption)
{
    return preemption && preemption->carried_out &&
           preemption->mode != PREEMPT_MODE__PREEMPT_SUSPEND;
}

bool preemption_is_impending(const Preemption *preemption)
{
    return preemption && !preemption->carried_out &&
           preemption->mode != PREEMPT_MODE__PREEMPT_SUSPEND;
}

static bool preempts_any(const Qos *qos, const Qos *const *others, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strings_contain(qos->preempts, qos->n_preempts, others[i]->name))
            return true;
    return false;
}

enum err_code preemption_check_order(Qos *const *all, size_t count, struct err *err)
{
    const Qos *left[MOST_PREEMPTING_QOS];
    size_t left_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (all[i]->n_preempts > 0 && left_count == MOST_PREEMPTING_QOS)
            return err_set(err, ERR_TOO_BIG, "at most %d QOS may preempt others",
                           MOST_PREEMPTING_QOS);
        if (all[i]->n_preempts > 0)
            left[left_count++] = all[i];
    }
    /* One that preempts none of those left is on no circle. */
    for (size_t i = 0; i < left_count;) {
        if (preempts_any(left[i], left, left_count)) {
            i++;
            continue;
        }
        left[i] = left[--left_count];
        i = 0;
    }
    if (left_count == 0)
        return ERR_NONE;
    return err_set(err, ERR_INVALID,
                   "what the QOS %s preempts leads round in a circle, so jobs would preempt each "
                   "other for ever",
                   left[0]->name);
}
