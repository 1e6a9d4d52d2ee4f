#include "dialect/slurm/display.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/duration.h"
#include "base/hostlist.h"
#include "base/number.h"
#include "base/strlist.h"
#include "base/time_units.h"
#include "dialect/slurm/gres.h"
#include "model/chunks.h"

enum {
    LONGEST_INSTANT = 256,
    UNIT_STEP = 1024,
};

static void format_standard(struct buf *out, const struct tm *when)
{
    const int parts[] = {when->tm_mon + 1, when->tm_mday, when->tm_hour, when->tm_min,
                         when->tm_sec};
    number_format(out, (uint64_t)when->tm_year + 1900, 4);
    char *at = buf_extend(out, 3 * COUNT_OF(parts));
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        *at++ = "--T::"[i];
        *at++ = (char)('0' + parts[i] / 10);
        *at++ = (char)('0' + parts[i] % 10);
    }
}

static const char *relative_format(time_t instant, const struct tm *when)
{
    time_t now = clock_wall_ms() / 1000;
    struct tm today = {0};
    localtime_r(&now, &today);
    int64_t days_ahead = (instant + when->tm_gmtoff) / DAY_S - (now + today.tm_gmtoff) / DAY_S;
    if (days_ahead == 0)
        return "%H:%M:%S";
    if (days_ahead == -1)
        return "Ystday %H:%M";
    if (days_ahead == 1)
        return "Tomorr %H:%M";
    if (days_ahead > 1 && days_ahead < 7)
        return "%a %H:%M";
    return when->tm_year == today.tm_year ? "%-d %b %H:%M" : "%-d %b %Y";
}

static void format_custom(struct buf *out, const char *format, const struct tm *when)
{
    char text[LONGEST_INSTANT];
/* The format is the user's own, and strftime reads no arguments by it. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
    buf_add(out, text, strftime(text, sizeof text, format, when));
#pragma GCC diagnostic pop
}

void slurm_format_instant(struct buf *out, int64_t instant_ms, const char *unset)
{
    time_t instant = instant_ms / 1000;
    struct tm when = {0};
    if (instant_ms <= 0 || !localtime_r(&instant, &when)) {
        buf_add_text(out, unset);
        return;
    }
    const char *format = getenv("SLURM_TIME_FORMAT");
    if (format && strcmp(format, "relative") == 0)
        format = relative_format(instant, &when);
    if (format && strchr(format, '%'))
        format_custom(out, format, &when);
    else
        format_standard(out, &when);
}

void slurm_format_end_note(struct buf *out, const char *subject, const char *node,
                           const char *event, const char *why)
{
    time_t now = time(NULL);
    struct tm local;
    char when[32];
    strftime(when, sizeof when, "%FT%T", localtime_r(&now, &local));
    buf_printf(out, "*** %s ON %s %s AT %s%s ***", subject, node, event, when, why);
}

const char *slurm_preempt_mode(const PreemptRule *rule)
{
    if (!rule)
        return "OFF";
    if (rule->mode == PREEMPT_MODE__PREEMPT_SUSPEND)
        return "SUSPEND";
    return rule->mode == PREEMPT_MODE__PREEMPT_CANCEL ? "CANCEL" : "REQUEUE";
}

void slurm_format_date(struct buf *out, int64_t instant_ms)
{
    struct tm when = {0};
    localtime_r(&(time_t){instant_ms / 1000}, &when);
    format_custom(out, "%a %b %d %T %Y", &when);
}

void slurm_add_date_line(struct buf *out)
{
    slurm_format_date(out, clock_wall_ms());
    buf_add_char(out, '\n');
}

void slurm_format_limit_short(struct buf *out, int64_t limit_s)
{
    if (limit_s == TIME_UNLIMITED)
        buf_add_text(out, "UNLIMITED");
    else
        duration_format_short(out, limit_s);
}

void slurm_format_limit_full(struct buf *out, int64_t limit_s)
{
    if (limit_s == TIME_UNLIMITED)
        buf_add_text(out, "UNLIMITED");
    else
        duration_format_full(out, limit_s);
}

void slurm_format_count(struct buf *out, uint64_t count, const char *unset)
{
    if (count)
        number_format(out, count, 0);
    else
        buf_add_text(out, unset);
}

void slurm_format_memory(struct buf *out, uint64_t kib, char unit)
{
    if (kib == 0) {
        buf_add_char(out, '0');
        return;
    }
    const char *letter = "KMGTP";
    uint64_t scale = 1;
    for (; letter[1] && *letter != unit; letter++, scale *= UNIT_STEP) {
        uint64_t next = scale * UNIT_STEP;
        if (unit == SLURM_BEST_UNIT && (kib < next || kib % (next / 2) != 0))
            break;
    }
    if (kib % scale == 0)
        number_format(out, kib / scale, 0);
    else
        buf_printf(out, "%.2f", (double)kib / (double)scale);
    buf_add_char(out, *letter);
}

static void add_count(struct buf *out, const char *label, uint64_t count)
{
    buf_add_text(out, label);
    number_format(out, count, 0);
}

/* Accounting sorts the names as text, which puts the types of GPU before their sum. */
static void add_counted(struct buf *out, struct job_size size, const Resources *resources,
                        const Placement *placement, bool sorted)
{
    if (size.gpus && !sorted)
        add_count(out, ",gres/" GRES_GPU "=", size.gpus);
    if (size.gpus && resources)
        slurm_add_typed_tres(out, resources, placement);
    if (size.gpus && sorted)
        add_count(out, ",gres/" GRES_GPU "=", size.gpus);
    for (size_t i = 0; resources && i < resources->n_licences; i++)
        buf_printf(out, ",license/%s=%" PRIu64, resources->licences[i]->name,
                   licence_total(resources->licences[i], size.tasks));
}

void slurm_format_job_tres(struct buf *out, struct job_size size, const Resources *resources,
                           const Placement *placement, enum slurm_tres_style style, char unit)
{
    if (style == SLURM_TRES_ACCOUNTING) {
        add_count(out, "billing=", size.cpus);
        buf_add_char(out, ',');
    }
    add_count(out, "cpu=", size.cpus);
    if (style != SLURM_TRES_QUEUE)
        add_counted(out, size, resources, placement, true);
    if (size.memory_mib) {
        buf_add_text(out, ",mem=");
        slurm_format_memory(out, size.memory_mib * UNIT_STEP, unit);
    }
    add_count(out, ",node=", size.nodes);
    if (style == SLURM_TRES_QUEUE) {
        add_count(out, ",billing=", size.cpus);
        add_counted(out, size, resources, placement, false);
    }
}

void slurm_format_tres(struct buf *out, struct job_size size, enum slurm_tres_style style,
                       char unit)
{
    slurm_format_job_tres(out, size, NULL, NULL, style, unit);
}

void slurm_format_step_nodes(struct buf *out, const Step *step)
{
    if (step->n_shares == 1) { /* by far the commonest, and needs no folding */
        buf_add_text(out, step->shares[0]->node);
        return;
    }
    AUTO_FREE char **names = xcalloc(step->n_shares, sizeof *names);
    for (size_t i = 0; i < step->n_shares; i++)
        names[i] = step->shares[i]->node;
    hostlist_format(out, names, step->n_shares);
}

void slurm_format_partitions(struct buf *out, const Job *job)
{
    const Resources *resources = job->request->resources;
    if (job->placement)
        buf_add_text(out, job->placement->partition);
    else
        strings_join(out, resources->partitions, resources->n_partitions, ",");
}

void slurm_format_status(struct buf *out, uint32_t exit_status, uint32_t signal)
{
    number_format(out, exit_status, 0);
    add_count(out, ":", signal);
}

void slurm_format_exit_code(struct buf *out, const Job *job)
{
    if (job->outcome)
        slurm_format_status(out, job->outcome->exit_status, job->outcome->signal);
    else
        slurm_format_status(out, job->state == JOB_STATE__FAILED, 0);
}
