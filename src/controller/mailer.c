#include "controller/mailer.h"

#include <glib.h>
#include <string.h>
#include <unistd.h>

#include "base/strlist.h"
#include "controller/mail_text.h"
#include "controller/name_service.h"

enum {
    MOST_RECIPIENTS = 10,
    LONGEST_ADDRESS = 254,
    SENDMAIL_TIMEOUT_S = 60,
};

/* A parcel is this, the recipients with commas, a NUL, and the message. A notice's recipients are
 * users and %groups, which are looked up on the task's thread; until then it has no To. */
struct label {
    uint64_t job_id; /* 0 for a notice */
    uint64_t uid;
};

/* Nothing that sendmail could take for an option, a file, a command or a route. */
static bool is_plain_address(const char *text)
{
    const char *at_sign = strchr(text, '@');
    return (g_ascii_isalnum(*text) || *text == '_') && strlen(text) <= LONGEST_ADDRESS &&
           !text[strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._+='-@")] &&
           (!at_sign || (at_sign[1] && at_sign == strrchr(text, '@')));
}

/* False, and nothing is added, unless they are all plain. */
static bool add_addresses(struct buf *out, const char *list, const char *domain)
{
    AUTO_STRLIST struct strlist addresses = {0};
    strlist_split(&addresses, list, ",;");
    if (addresses.count == 0 || addresses.count > MOST_RECIPIENTS)
        return false;
    for (size_t i = 0; i < addresses.count; i++)
        if (!is_plain_address(g_strstrip(addresses.items[i])))
            return false;
    for (size_t i = 0; i < addresses.count; i++) {
        buf_printf(out, "%s%s", i ? "," : "", addresses.items[i]);
        if (domain && !strchr(addresses.items[i], '@'))
            buf_printf(out, "@%s", domain);
    }
    return true;
}

void mailer_wrap(struct buf *parcel, const struct site *site, const struct mail *mail)
{
    const Job *job = mail->job;
    AUTO_BUF struct buf recipients = {0};
    if (!add_addresses(&recipients, job->request->mail_to, site->mail.domain))
        add_addresses(&recipients, job->owner->user_name, site->mail.domain);
    struct label label = {job->id, job->owner->uid};
    buf_add(parcel, &label, sizeof label);
    buf_add(parcel, buf_text(&recipients), recipients.len + 1);
    mail_text_write(parcel, site, buf_text(&recipients), mail);
}

static void add_people(struct buf *out, const struct site_people *people)
{
    for (size_t i = 0; i < people->user_count; i++)
        buf_printf(out, "%s,", people->users[i]);
    for (size_t i = 0; i < people->group_count; i++)
        buf_printf(out, "%%%s,", people->groups[i]);
}

void mailer_wrap_notice(struct buf *parcel, const struct site *site, const Notice *notice)
{
    buf_add(parcel, &(struct label){0}, sizeof(struct label));
    for (size_t i = 0; i < notice->n_users; i++)
        if (is_plain_address(notice->users[i]))
            buf_printf(parcel, "%s,", notice->users[i]);
    for (size_t i = 0; i < notice->n_condos; i++) {
        const struct site_condo *condo = site_find_condo(site, notice->condos[i]);
        if (condo)
            add_people(parcel, &condo->owners);
    }
    const struct site_people *staff = &site->administrators;
    if (notice->to_administrators && staff->user_count + staff->group_count == 0)
        buf_add_text(parcel, "root");
    else if (notice->to_administrators)
        add_people(parcel, staff);
    buf_add_char(parcel, '\0');
    mail_text_write_notice(parcel, site, notice);
}

static void note_failure(struct hook_task *task)
{
    if (task->err.code)
        log_job(LOG_LEVEL_WARNING, task->tag, "a mail was not sent: %s", task->err.message);
}

static void add_argument(struct hook_task *task, const char *word)
{
    hook_add_argument(&task->hook, word, &task->arena);
}

/* A task's context, while it has a notice. */
struct addressing {
    const char *people;
    const char *domain;
};

static bool address_notice(struct hook_task *task)
{
    const struct addressing *addressing = task->context;
    AUTO_STRLIST struct strlist people = {0};
    strlist_split(&people, addressing->people, ",");
    for (size_t i = 0, named = people.count; i < named; i++)
        if (people.items[i][0] == '%')
            name_service_add_members(&people, people.items[i] + 1);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    AUTO_BUF struct buf message = {0};
    for (size_t i = 0; i < people.count; i++) {
        AUTO_BUF struct buf address = {0};
        if (!g_hash_table_add(seen, people.items[i]) ||
            !add_addresses(&address, people.items[i], addressing->domain))
            continue;
        add_argument(task, buf_text(&address));
        buf_printf(&message, "%s%s", message.len ? ",\n " : "To: ", buf_text(&address));
    }
    if (message.len == 0) {
        err_fill(&task->err, ERR_INVALID, "nobody in '%.200s' has an address", addressing->people);
        return false;
    }
    buf_printf(&message, "\n%s", buf_text(&task->input));
    buf_truncate(&task->input, 0);
    buf_add(&task->input, message.data, message.len);
    return true;
}

static void address_later(struct hook_task *task, const char *people, const char *domain)
{
    struct addressing addressing = {arena_strdup(&task->arena, people),
                                    domain ? arena_strdup(&task->arena, domain) : NULL};
    task->context = arena_copy(&task->arena, &addressing, sizeof addressing);
    task->prepare = address_notice;
}

static bool has_sendmail(const struct site *site)
{
    return access(site->mail.program, X_OK) == 0;
}

void mailer_send(struct hook_queue *mails, const struct site *site, const struct buf *parcel)
{
    struct label label;
    memcpy(&label, parcel->data, sizeof label);
    const char *list = parcel->data + sizeof label;
    AUTO_STRLIST struct strlist recipients = {0};
    strlist_split(&recipients, list, ",");
    if (recipients.count == 0 || !has_sendmail(site))
        return;
    struct hook_task task = {
        .uid = (uint32_t)label.uid,
        .hook = {"sendmail", .timeout_s = SENDMAIL_TIMEOUT_S, .may_leave_children = true},
        .done = note_failure,
        .tag = label.job_id,
    };
    task.hook.path = arena_strdup(&task.arena, site->mail.program);
    hook_add_variable(&task.hook, "PATH=/usr/sbin:/usr/bin:/sbin:/bin", &task.arena);
    add_argument(&task, "-i");
    if (site->mail.from && is_plain_address(site->mail.from)) {
        add_argument(&task, "-f");
        add_argument(&task, site->mail.from);
    }
    if (!label.job_id)
        address_later(&task, list, site->mail.domain);
    for (size_t i = 0; label.job_id && i < recipients.count; i++)
        add_argument(&task, recipients.items[i]);
    buf_add_text(&task.input, list + strlen(list) + 1);
    if (hook_queue_add(mails, &task, &task.err))
        note_failure(&task);
}

void mailer_add_notice(const struct site *site, const JobRequest *request, Submitted *submitted,
                       struct arena *arena)
{
    /* PBS asks for that one unless it is told not to. */
    if (!(request->mail_events & ~(uint32_t)MAIL_EVENT__MAIL_ABORT))
        return;
    AUTO_BUF struct buf unused = {0};
    char *notice = NULL;
    bool is_slurms = request->batch->dialect == DIALECT__SLURM;
    if (!has_sendmail(site))
        notice = arena_printf(arena, "%s is ignored: the controller's machine has no %s",
                              is_slurms ? "--mail-type" : "-m", site->mail.program);
    else if (*request->mail_to && !add_addresses(&unused, request->mail_to, NULL))
        notice = arena_printf(arena,
                              "%s is ignored, and mail goes to your account: '%.100s' is "
                              "not a list of at most %d plain addresses",
                              is_slurms ? "--mail-user" : "-M", request->mail_to, MOST_RECIPIENTS);
    if (!notice)
        return;
    char **notices = arena_alloc(arena, (submitted->n_notices + 1) * sizeof *notices);
    for (size_t i = 0; i < submitted->n_notices; i++)
        notices[i] = submitted->notices[i];
    notices[submitted->n_notices++] = notice;
    submitted->notices = notices;
}
