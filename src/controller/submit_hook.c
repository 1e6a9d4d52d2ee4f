#include "controller/submit_hook.h"

#include <string.h>

#include "base/clock.h"
#include "base/indexset.h"
#include "base/paths.h"
#include "controller/hook_queue.h"
#include "controller/job_json.h"
#include "controller/serving.h"
#include "model/limits.h"
#include "model/wire.h"
#include "sheet/unicode.h"

#define HOOK "the site's submission hook"

enum {
    /* So that the command is still there to hear why. */
    PATIENCE_MS = CALL_PATIENCE_S * 1000 / 2,
    LONGEST_MESSAGE = 900,
};

static json_t *describe_owner(const Owner *owner)
{
    json_t *groups = json_array();
    for (size_t i = 0; i < owner->n_groups; i++)
        json_array_append_new(groups, json_integer(owner->groups[i]));
    return json_pack("{s:o, s:I, s:o, s:I, s:o}", "user", unicode_json(owner->user_name), "uid",
                     (json_int_t)owner->uid, "group", unicode_json(owner->group_name), "gid",
                     (json_int_t)owner->gid, "gids", groups);
}

static size_t count_array_tasks(const Submit *submit)
{
    AUTO_INDEXSET struct indexset tasks = {0};
    struct err err;
    bool is_array = submit && *submit->array_tasks;
    return is_array && !indexset_parse(&tasks, submit->array_tasks, &err) ? indexset_count(&tasks)
                                                                          : 0;
}

static void write_question(struct buf *out, const struct connection *connection, const Job *job)
{
    const Call *call = connection->call;
    const Submit *submit = call->body_case == CALL__BODY_SUBMIT ? call->submit : NULL;
    const char *action = "update";
    if (submit)
        action = submit->test_only ? "test" : "submit";
    json_auto_t *question = json_pack(
        "{s:s, s:s, s:I, s:I, s:I, s:o, s:o}", "action", action, "cluster",
        connection->server->site->cluster, "caller_uid", (json_int_t)connection->identity.uid,
        "job_id", (json_int_t)job->id, "array_tasks", (json_int_t)count_array_tasks(submit),
        "owner", describe_owner(job->owner), "job", job_json_describe(job->request));
    AUTO_FREE char *text = json_dumps(question, JSON_COMPACT);
    buf_printf(out, "%s\n", text);
}

static char *keep_message(struct arena *arena, const char *text)
{
    g_autofree char *cut = g_strndup(text, LONGEST_MESSAGE);
    AUTO_BUF struct buf valid = {0};
    unicode_add_valid(&valid, g_strstrip(cut));
    return arena_strdup(arena, buf_text(&valid));
}

static enum err_code read_verdict(const struct buf *output, struct screening *screening,
                                  struct arena *arena, struct err *err)
{
    if (strspn(buf_text(output), " \t\r\n") == output->len)
        return ERR_NONE;
    json_error_t fault;
    json_auto_t *verdict = json_loadb(output->data, output->len, JSON_REJECT_DUPLICATES, &fault);
    const char *refusal = NULL;
    const char *notice = NULL;
    json_t *changes = NULL;
    if (!verdict || json_unpack_ex(verdict, &fault, JSON_STRICT, "{s?s, s?s, s?o}", "refuse",
                                   &refusal, "notice", &notice, "job", &changes) < 0)
        return err_set(err, ERR_INVALID, "%s", fault.text);
    if (refusal) {
        screening->code = ERR_REFUSED_BY_SITE;
        screening->refusal = *refusal ? keep_message(arena, refusal) : HOOK " gave no reason";
        return ERR_NONE;
    }
    screening->notice = notice && *notice ? keep_message(arena, notice) : NULL;
    if (!changes)
        return ERR_NONE;
    screening->amended = wire_copy(arena, screening->proposed.request);
    return job_json_amend(screening->amended, changes, arena, err);
}

static void take_verdict(struct hook_task *task)
{
    struct connection *connection = server_find(task->context, task->tag);
    if (!connection)
        return;
    struct screenings *all = &connection->screenings;
    struct screening *screening = &all->items[all->judged++];
    struct err *err = &task->err;
    if (!err->code && read_verdict(&task->output, screening, &all->arena, err))
        err_prefix(err, HOOK " gave an answer that cannot be used");
    if (err->code) {
        struct log_gate *gate = load_log_gate(&connection->load);
        if (!gate || log_gate_admits(gate, "one user's requests"))
            log_warning("%s", err->message);
        screening->code = err->code == ERR_TRY_LATER ? ERR_TRY_LATER : ERR_REFUSED_BY_SITE;
        screening->refusal = arena_strdup(&all->arena, err->message);
    }
    bool failed = screenings_are_awaited(all) && submit_hook_begin(connection, err);
    if (failed || !screenings_are_awaited(all))
        serving_resume(connection->server, connection->peer, failed ? err : NULL);
}

enum err_code submit_hook_begin(struct connection *connection, struct err *err)
{
    struct server *server = connection->server;
    const struct site_submit_hook *hook = &server->site->submit_hook;
    struct screenings *all = &connection->screenings;
    if (all->judged == 0)
        connection->screened_since_ms = clock_steady_ms();
    int64_t patience_ms = connection->screened_since_ms + PATIENCE_MS - clock_steady_ms();
    if (!hook->program || patience_ms <= 0)
        return err_set(err, ERR_TRY_LATER, HOOK " could not judge all the jobs in time");

    struct hook_task task = {
        .uid = connection->identity.uid,
        .hook = {HOOK, .timeout_s = (uint32_t)hook->timeout_s},
        .patience_ms = patience_ms,
        .wants_output = true,
        .done = take_verdict,
        .context = server,
        .tag = connection->peer,
    };
    task.hook.path = arena_strdup(&task.arena, hook->program);
    AUTO_FREE char *programs = paths_program_folder();
    g_autofree char *folder = g_path_get_dirname(server->socket_path);
    hook_add_place(&task.hook,
                   &(struct hook_place){server->site->cluster, server->host, folder, programs},
                   &task.arena);
    write_question(&task.input, connection, &all->items[all->judged].proposed);
    return hook_queue_add(server->submit_hooks, &task, err);
}
