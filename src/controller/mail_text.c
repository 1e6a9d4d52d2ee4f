#include "controller/mail_text.h"

#include <glib.h>
#include <inttypes.h>
#include <string.h>

#include "base/duration.h"
#include "base/text.h"
#include "dialect/slurm/names.h"
#include "model/job.h"
#include "sheet/unicode.h"

/* A line of mail has at most 998 bytes, and an encoded word at most 75. */
enum {
    LONGEST_VALUE = 900,
    LONGEST_SUBJECT_NAME = 200,
    LONGEST_ENCODED_NAME = 45,
};

/* Valid UTF-8 with no control character. The caller frees it with g_free. */
static char *clean(const char *text, size_t most_bytes)
{
    AUTO_BUF struct buf valid = {0};
    unicode_add_valid(&valid, text);
    AUTO_BUF struct buf printable = {0};
    text_add_printable(&printable, buf_text(&valid));
    const char *end = NULL;
    g_utf8_validate(buf_text(&printable), (gssize)LESSER(printable.len, most_bytes), &end);
    return g_strndup(buf_text(&printable), (size_t)(end - buf_text(&printable)));
}

/* A reader would decode "=?" in a plain header, so a text that has it is encoded too. */
static bool needs_encoding(const char *text)
{
    return !g_str_is_ascii(text) || strstr(text, "=?");
}

static void add_name(struct buf *out, const char *name)
{
    g_autofree char *whole = g_strconcat("Name=", name, NULL);
    g_autofree char *plain = clean(whole, LONGEST_SUBJECT_NAME);
    if (!needs_encoding(plain)) {
        buf_printf(out, " %s ", plain);
        return;
    }
    g_autofree char *word = clean(whole, LONGEST_ENCODED_NAME);
    g_autofree char *encoded = g_base64_encode((const guchar *)word, strlen(word));
    buf_printf(out, "\n =?UTF-8?B?%s?=\n ", encoded);
}

static const char *event_words(MailEvent event)
{
    static const struct {
        MailEvent event;
        const char *words;
    } events[] = {
        {MAIL_EVENT__MAIL_BEGIN, "Began"},
        {MAIL_EVENT__MAIL_FAIL, "Failed"},
        {MAIL_EVENT__MAIL_REQUEUE, "Requeued"},
        {MAIL_EVENT__MAIL_DEPENDENCY_FAILED, "Invalid dependency"},
        {MAIL_EVENT__MAIL_TIME_LIMIT, "Reached time limit"},
        {MAIL_EVENT__MAIL_TIME_LIMIT_90, "Reached 90% of time limit"},
        {MAIL_EVENT__MAIL_TIME_LIMIT_80, "Reached 80% of time limit"},
        {MAIL_EVENT__MAIL_TIME_LIMIT_50, "Reached 50% of time limit"},
    };
    for (size_t i = 0; i < COUNT_OF(events); i++)
        if (events[i].event == event)
            return events[i].words;
    return "Ended";
}

static void add_times_and_end(struct buf *out, const struct mail *mail)
{
    const Job *job = mail->job;
    if (mail->event == MAIL_EVENT__MAIL_BEGIN) {
        buf_add_text(out, ", Queued time ");
        duration_format_full(out, GREATER(job->start_ms - job->submit_ms, 0) / 1000);
    } else if (mail->event != MAIL_EVENT__MAIL_DEPENDENCY_FAILED) {
        buf_add_text(out, ", Run time ");
        duration_format_full(out, job_run_ms(job, mail->now_ms) / 1000);
    }
    if (mail->event == MAIL_EVENT__MAIL_END || mail->event == MAIL_EVENT__MAIL_FAIL)
        buf_printf(out, ", %s, ExitCode %" PRIu32, slurm_state_name(job->state),
                   job->outcome ? job->outcome->exit_status : 0);
}

/* In the layout that people's mail filters match on. */
static void add_subject(struct buf *out, const struct mail *mail)
{
    const Job *job = mail->job;
    if (!job->array)
        buf_printf(out, "Subject: Slurm Job_id=%" PRIu64, job->id);
    else if (job->request->mail_events & MAIL_EVENT__MAIL_EACH_TASK)
        buf_printf(out, "Subject: Slurm Array Task Job_id=%" PRIu64 "_%.100s (%" PRIu64 ")",
                   job->array->id, job->array->tasks, job->id);
    else
        buf_printf(out, "Subject: Slurm Array Summary Job_id=%" PRIu64 "_* (%" PRIu64 ")",
                   job->array->id, job->array->id);
    add_name(out, job->request->name);
    buf_add_text(out, event_words(mail->event));
    if (!mail->sums_up_array)
        add_times_and_end(out, mail);
    else
        buf_add_text(out, mail->failed_tasks || mail->cancelled_tasks ? ", Mixed" : ", COMPLETED");
    buf_add_char(out, '\n');
}

static void add_line(struct buf *out, const char *label, const char *value)
{
    g_autofree char *shown = clean(value, LONGEST_VALUE);
    if (*shown)
        buf_printf(out, "%-10s%s\n", label, shown);
}

static void add_body(struct buf *out, const struct site *site, const struct mail *mail)
{
    const Job *job = mail->job;
    add_line(out, "Cluster:", site->cluster);
    add_line(out, "Name:", job->request->name);
    add_line(out, "User:", job->owner->user_name);
    add_line(out, "Folder:", job->request->batch->work_folder);
    if (mail->sums_up_array) {
        size_t others = mail->failed_tasks + mail->cancelled_tasks;
        buf_printf(out, "Tasks:    %zu completed, %zu failed, %zu cancelled\n",
                   job->array->count - others, mail->failed_tasks, mail->cancelled_tasks);
        return;
    }
    AUTO_BUF struct buf nodes = {0};
    placement_format_nodes(&nodes, job->placement);
    add_line(out, "Task:", job->array ? job->array->tasks : "");
    add_line(out, "State:", slurm_state_name(job->state));
    add_line(out, "Reason:", job->reason ? slurm_reason_name(job->reason) : "");
    add_line(out, "Cause:", job->explanation);
    add_line(out, "Nodes:", buf_text(&nodes));
}

static void end_headers(struct buf *out)
{
    buf_add_text(out, "Auto-Submitted: auto-generated\n"
                      "MIME-Version: 1.0\n"
                      "Content-Type: text/plain; charset=UTF-8\n"
                      "Content-Transfer-Encoding: 8bit\n\n");
}

void mail_text_write(struct buf *out, const struct site *site, const char *recipients,
                     const struct mail *mail)
{
    if (site->mail.from)
        buf_printf(out, "From: %s\n", site->mail.from);
    g_auto(GStrv) addresses = g_strsplit(recipients, ",", -1);
    g_autofree char *folded = g_strjoinv(",\n ", addresses);
    buf_printf(out, "To: %s\n", folded);
    add_subject(out, mail);
    end_headers(out);
    add_body(out, site, mail);
}

static void add_notice_subject(struct buf *out, const char *subject)
{
    g_autofree char *plain = clean(subject, LONGEST_VALUE);
    if (!needs_encoding(plain)) {
        buf_printf(out, "Subject: %s\n", plain);
        return;
    }
    buf_add_text(out, "Subject:");
    for (const char *rest = plain, *end = NULL; *rest; rest = end) {
        g_utf8_validate(rest, (gssize)strnlen(rest, LONGEST_ENCODED_NAME), &end);
        g_autofree char *encoded = g_base64_encode((const guchar *)rest, (size_t)(end - rest));
        buf_printf(out, " =?UTF-8?B?%s?=\n", encoded);
    }
}

void mail_text_write_notice(struct buf *out, const struct site *site, const Notice *notice)
{
    if (site->mail.from)
        buf_printf(out, "From: %s\n", site->mail.from);
    g_autofree char *subject = g_strdup_printf("[%s] %s", site->cluster, notice->subject);
    add_notice_subject(out, subject);
    end_headers(out);
    g_auto(GStrv) lines = g_strsplit(*notice->text ? notice->text : notice->subject, "\n", -1);
    for (size_t i = 0; lines[i]; i++) {
        g_autofree char *shown = clean(lines[i], LONGEST_VALUE);
        buf_printf(out, "%s\n", shown);
    }
}
