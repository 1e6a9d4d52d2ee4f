#include "controller/broker.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/io.h"
#include "base/paths.h"
#include "controller/head.h"
#include "controller/pool_commands.h"
#include "controller/site_file.h"
#include "net/timer.h"
#include "tls/token.h"

enum {
    TICK_MS = 200,
    LOGS_KEPT_S = 7 * 24 * 3600,
};

struct broker {
    struct server *server;
    char *folder;
    char *tag; /* NULL if this cluster can have no pools */
    struct event *tick;
    struct hook_queue *queue;
    bool is_closing;

    /* The chore in hand. It keeps only names, since the core and the site may change meanwhile. */
    enum chore_kind doing;
    const char *pool;
    const char *allocation;
};

static void sweep_file(const struct core *core, int folder, const char *name)
{
    AUTO_FREE char *allocation = xstrndup(name, strcspn(name, "."));
    struct stat status;
    if (!*allocation || allocations_have(core, allocation) || fstatat(folder, name, &status, 0) < 0)
        return;
    if (g_str_has_suffix(name, POOL_TOKENS_SUFFIX) ||
        (g_str_has_suffix(name, POOL_LOG_SUFFIX) && time(NULL) - status.st_mtime > LOGS_KEPT_S))
        unlinkat(folder, name, 0);
}

static void sweep(const struct broker *broker)
{
    DIR *files = opendir(broker->folder);
    if (!files)
        return;
    const struct core *core = engine_core(broker->server->engine);
    for (const struct dirent *entry = NULL; (entry = readdir(files));)
        sweep_file(core, dirfd(files), entry->d_name);
    closedir(files);
}

static void tell_core(struct broker *broker, struct hook_task *task)
{
    struct core *core = engine_core(broker->server->engine);
    if (broker->doing == CHORE_SUBMIT) {
        allocations_submitted(core, broker->allocation, pool_command_read_id(task),
                              pool_command_failure(task));
    } else if (broker->doing == CHORE_POLL) {
        struct sighting *sightings = NULL;
        size_t count = pool_command_read_sightings(task, &sightings);
        allocations_polled(core, broker->pool, sightings, count, pool_command_failure(task));
        sweep(broker);
    } else if (task->err.code) {
        log_warning("cannot cancel allocation %s: %s", broker->allocation,
                    pool_command_failure(task));
    }
}

/* What is not told is found out by a later poll. */
static void on_done(struct hook_task *task)
{
    struct broker *broker = task->context;
    struct err stuck;
    if (!broker->is_closing && !engine_check_writable(broker->server->engine, &stuck))
        tell_core(broker, task);
    broker->doing = CHORE_NONE;
    timer_add_ms(broker->tick, 0);
}

/* A line for each node, in a file that only the owner can read. */
static enum err_code write_tokens(struct broker *broker, const struct pool_chore *chore,
                                  struct arena *arena, struct err *err)
{
    const Allocation *allocation = chore->allocations[0];
    const struct authority *authority = &broker->server->head->authority;
    AUTO_BUF struct buf lines = {0};
    for (size_t i = 0; i < allocation->n_lodgers; i++) {
        AUTO_TOKEN struct token token = {0};
        TRY(token_make_secret(&token, err));
        g_strlcpy(token.address, authority->address, sizeof token.address);
        certificate_fingerprint(authority->issuer.certificate, token.fingerprint);
        allocations_invite(engine_core(broker->server->engine), chore->pool,
                           allocation->lodgers[i]->node,
                           (struct bytes){token.secret, sizeof token.secret});
        token_format(&lines, &token);
        buf_add_char(&lines, '\n');
    }
    TRY(io_make_folders(broker->folder, 0700, err));
    return pem_write_bytes(
        arena_printf(arena, "%s/%s" POOL_TOKENS_SUFFIX, broker->folder, allocation->name),
        lines.data, lines.len, err);
}

static enum err_code prepare(struct broker *broker, const struct pool_chore *chore,
                             struct hook_task *task, struct err *err)
{
    struct engine *engine = broker->server->engine;
    TRY(pool_command_prepare(task, chore, broker->folder, err));
    if (chore->kind == CHORE_POLL)
        return ERR_NONE;
    if (chore->kind == CHORE_SUBMIT)
        TRY(write_tokens(broker, chore, &task->arena, err));
    engine_flush(engine);
    if (!allocations_have(engine_core(engine), broker->allocation))
        return err_set(err, ERR_TRY_LATER, "the allocation could not be stored");
    return ERR_NONE;
}

static void begin(struct broker *broker, const struct pool_chore *chore)
{
    struct hook_task task = {.done = on_done, .context = broker};
    broker->doing = chore->kind;
    broker->pool = arena_strdup(&task.arena, chore->pool->name);
    broker->allocation = arena_strdup(&task.arena, chore->allocations[0]->name);
    struct err err;
    if (prepare(broker, chore, &task, &task.err)) {
        on_done(&task);
        buf_free(&task.input);
        arena_free(&task.arena);
    } else if (hook_queue_add(broker->queue, &task, &err)) {
        broker->doing = CHORE_NONE;
    }
}

/* NULL if there is none. */
static const char *find_obstacle(const struct broker *broker, struct err *err)
{
    const struct site *site = broker->server->site;
    if (!broker->tag)
        return "pools need a cluster that 'drover up' has started with them";
    for (size_t i = 0; i < site->pool_count; i++) {
        AUTO_FREE char *commands = NULL;
        if (paths_find_slurm(site->pools[i].commands, &commands, err))
            return err->message;
    }
    return NULL;
}

static char *make_tag(const struct head *head)
{
    if (!head || !head->authority.is_personal)
        return NULL;
    uint8_t print[TLS_FINGERPRINT_BYTES];
    certificate_fingerprint(head->authority.issuer.certificate, print);
    return xasprintf("%02x%02x%02x", print[0], print[1], print[2]);
}

static void on_tick(UNUSED evutil_socket_t fd, UNUSED short what, void *context)
{
    struct broker *broker = context;
    struct server *server = broker->server;
    struct err err;
    if (server->site->pool_count == 0)
        return;
    timer_add_ms(broker->tick, TICK_MS);
    if (!broker->tag)
        broker->tag = make_tag(server->head);
    if (engine_check_writable(server->engine, &err))
        return;
    AUTO_ARENA struct arena arena = {0};
    const Learnt *learnt = allocations_learn(engine_core(server->engine), &arena);
    if (learnt)
        site_file_learn(server->site_file, learnt);
    struct core *core = engine_core(server->engine);
    if (allocations_need_check(core))
        allocations_set_obstacle(core, find_obstacle(broker, &err));
    if (broker->doing != CHORE_NONE || !broker->tag)
        return;
    struct pool_chore chore = allocations_next_chore(core, broker->tag, &arena);
    if (chore.kind != CHORE_NONE)
        begin(broker, &chore);
}

struct broker *broker_new(struct server *server)
{
    struct broker *broker = xmalloc(sizeof *broker);
    *broker = (struct broker){
        .server = server,
        .folder = xasprintf("%s/" PATHS_ALLOCATIONS, server->folder),
        .tick = evtimer_new(server->loop, on_tick, broker),
        .queue = hook_queue_new(server->loop, 1),
    };
    broker_wake(broker);
    return broker;
}

void broker_free(struct broker *broker)
{
    if (!broker)
        return;
    broker->is_closing = true;
    hook_queue_free(broker->queue);
    if (broker->tag)
        sweep(broker);
    event_free(broker->tick);
    free(broker->tag);
    free(broker->folder);
    free(broker);
}

void broker_wake(struct broker *broker)
{
    if (broker)
        timer_add_ms(broker->tick, 0);
}
