#include "controller/site_file.h"

#include <string.h>

#include "base/io.h"
#include "base/paths.h"
#include "controller/broker.h"
#include "controller/heartbeat.h"
#include "controller/heirlooms.h"
#include "controller/retention.h"
#include "controller/roster_lookup.h"
#include "controller/site_audit.h"
#include "controller/workers.h"
#include "model/wire.h"
#include "site/limits.h"
#include "tls/pem.h"

struct site_file {
    struct server *server;
    char *path;
    char *copy_path;
    struct buf text; /* as it was last read */
    struct err problem;

    struct site *site; /* in force */
    struct buf site_text;
    bool has_copy;
    struct buf seen; /* empty under SQLite */
    char *learnt_path;
    Learnt *learnt; /* a clone; NULL if nothing is */

    struct event *reloading;
    GArray *askers;
};

static void read_text(struct site_file *file)
{
    buf_truncate(&file->text, 0);
    file->problem = (struct err){0};
    UNUSED enum err_code kept =
        io_read_file(file->path, SITE_MOST_BYTES, &file->text, &file->problem);
}

static enum err_code parse(const struct site_file *file, const char *path, const struct buf *text,
                           struct site **site, struct err *err)
{
    TRY(site_parse(path, buf_text(text), text->len, site, err));
    if (file->learnt && (*site)->pool_count > 0)
        site_learn(*site, file->learnt);
    return ERR_NONE;
}

/* If it is lost, it is learnt again from the allocations that the store has. */
static Learnt *read_learnt(const char *path)
{
    AUTO_ARENA struct arena arena = {0};
    AUTO_BUF struct buf bytes = {0};
    struct err absent;
    if (io_read_file(path, SITE_MOST_BYTES, &bytes, &absent))
        return NULL;
    return wire_clone(wire_unpack(&arena, &learnt__descriptor, buf_text(&bytes), bytes.len));
}

static enum err_code keep_copy(const char *path, const struct buf *text, struct err *err)
{
    if (pem_write_bytes(path, buf_text(text), text->len, err))
        return err_prefix(err, "cannot keep a copy of the site");
    return ERR_NONE;
}

static struct buf *emptied(struct buf *text)
{
    buf_truncate(text, 0);
    return text;
}

static bool are_equal(const struct buf *a, const struct buf *b)
{
    return a->len == b->len && memcmp(buf_text(a), buf_text(b), a->len) == 0;
}

static bool is_in_force(const struct site_file *file)
{
    return are_equal(&file->text, &file->site_text);
}

static bool is_stale(const struct site_file *file)
{
    return file->seen.len > 0 && are_equal(&file->text, &file->seen);
}

static enum err_code note_seen(struct site_file *file, const struct buf *text, struct err *err)
{
    if (are_equal(text, &file->seen))
        return ERR_NONE;
    buf_add(emptied(&file->seen), buf_text(text), text->len);
    return keep_copy(PATHS_SITE_SEEN, text, err);
}

static void replace_site(struct site_file *file, struct site *site, const struct buf *text)
{
    file->server->site = site;
    workers_finish(file->server->forecaster);
    site_free(file->site);
    file->site = site;
    buf_add(emptied(&file->site_text), buf_text(text), text->len);
}

/* The commit is what puts it in force, so the copy is only a convenience. */
static enum err_code share_text(struct site_file *file, struct err *err)
{
    struct changes changes = {0};
    heirlooms_put(&changes, HEIRLOOM_SITE, &file->text);
    enum err_code code = engine_commit_aside(file->server->engine, &changes, err);
    changes_free(&changes);
    if (!code && keep_copy(file->copy_path, &file->text, err))
        log_warning("%s", err->message);
    return code;
}

static enum err_code admit(struct site_file *file, const struct site *site, const GArray *askers,
                           struct err *err)
{
    struct engine *engine = file->server->engine;
    if (!site->database != !file->server->database)
        return err_set(err, ERR_INVALID,
                       "%s: 'store' names another engine; move the store with 'drover store move'",
                       file->path);
    if (engine_check_site(engine, site, err))
        return err_prefix(err, "%s", file->path);
    /* Stored first, so that a crash may repeat the entry but cannot lose it. */
    site_audit_record(file->server, askers, buf_text(&file->site_text), buf_text(&file->text));
    engine_flush(engine);
    return site->database ? share_text(file, err) : keep_copy(file->copy_path, &file->text, err);
}

static void switch_to(struct site_file *file, struct site *site, const struct buf *text)
{
    struct server *server = file->server;
    server->site = site;
    engine_change_site(server->engine, site);
    roster_lookup_restart(server->roster_lookup, engine_core(server->engine));
    heartbeat_start(server);
    retention_start(server);
    broker_wake(server->broker);
    replace_site(file, site, text);
}

static enum err_code put_in_force(struct site_file *file, const GArray *askers, struct err *err)
{
    struct site *site = NULL;
    TRY(parse(file, file->path, &file->text, &site, err));
    if (admit(file, site, askers, err)) {
        site_free(site);
        return err->code;
    }
    switch_to(file, site, &file->text);
    log_info("the changed site file is in force");
    return ERR_NONE;
}

static enum err_code check_changed(const struct site_file *file, struct err *err)
{
    if (!is_stale(file))
        return ERR_NONE;
    return err_set(err, ERR_INVALID,
                   "%s is older than the site in force, which came from another head; start from "
                   "its copy in %s",
                   file->path, file->copy_path);
}

static void follow_text(struct site_file *file, const GArray *askers)
{
    struct err err;
    if (!file->problem.code && !is_in_force(file) &&
        (check_changed(file, &err) || put_in_force(file, askers, &err)))
        file->problem = err;
    if (!file->problem.code && file->server->database && note_seen(file, &file->text, &err))
        log_warning("%s", err.message);
    if (file->problem.code)
        log_error("the earlier site stays in force: %s", file->problem.message);
}

static void on_reload(UNUSED evutil_socket_t fd, UNUSED short what, void *context)
{
    struct site_file *file = context;
    g_autoptr(GArray) askers = file->askers;
    file->askers = g_array_new(false, false, sizeof(peer_id));
    if (!file->server->engine)
        return;
    read_text(file);
    follow_text(file, askers);
    AUTO_ARENA struct arena arena = {0};
    const Reply *reply = file->problem.code ? core_refusal(&arena, &file->problem)
                                            : wire_new(&arena, &reply__descriptor);
    for (guint i = 0; i < askers->len; i++)
        engine_reply(file->server->engine, g_array_index(askers, peer_id, i), reply);
}

struct site_file *site_file_new(struct server *server, const char *folder)
{
    struct site_file *file = xmalloc(sizeof *file);
    *file = (struct site_file){
        .server = server,
        .path = xasprintf("%s/" PATHS_SITE, folder),
        .copy_path = xasprintf("%s/" PATHS_SITE_IN_FORCE, folder),
        .learnt_path = xasprintf("%s/" PATHS_LEARNT, folder),
        .reloading = event_new(server->loop, -1, 0, on_reload, file),
        .askers = g_array_new(false, false, sizeof(peer_id)),
    };
    file->learnt = read_learnt(file->learnt_path);
    read_text(file);
    return file;
}

void site_file_free(struct site_file *file)
{
    event_free(file->reloading);
    g_array_unref(file->askers);
    site_free(file->site);
    buf_free(&file->site_text);
    buf_free(&file->text);
    buf_free(&file->seen);
    free(file->learnt);
    free(file->learnt_path);
    free(file->copy_path);
    free(file->path);
    free(file);
}

enum err_code site_file_choose_first(struct site_file *file, struct err *err)
{
    file->has_copy = !io_read_file(file->copy_path, SITE_MOST_BYTES, &file->site_text, err) &&
                     !parse(file, file->copy_path, &file->site_text, &file->site, err);
    if (!file->has_copy) {
        *err = file->problem;
        TRY(err->code);
        TRY(parse(file, file->path, &file->text, &file->site, err));
        buf_add(emptied(&file->site_text), buf_text(&file->text), file->text.len);
    }
    file->server->site = file->site;
    return ERR_NONE;
}

/* The file's own word counts, so that the database can change its address. */
char *site_file_choose_database(const struct site_file *file)
{
    if (!file->site->database)
        return NULL;
    struct site *site = NULL;
    bool differs = !file->problem.code && !is_in_force(file) &&
                   !parse(file, file->path, &file->text, &site, &(struct err){0}) && site->database;
    char *database = xstrdup(differs ? site->database : file->site->database);
    site_free(site);
    return database;
}

bool site_file_is_new(const struct site_file *file)
{
    return !file->has_copy;
}

const struct buf *site_file_text(const struct site_file *file)
{
    return &file->site_text;
}

enum err_code site_file_inherit(struct site_file *file, const struct buf *text, struct err *err)
{
    TRY(io_make_folders(file->server->store_folder, 0700, err));
    if (io_read_file(PATHS_SITE_SEEN, SITE_MOST_BYTES, emptied(&file->seen), err))
        TRY(note_seen(file, &file->site_text, err));
    if (!file->has_copy || !are_equal(text, &file->site_text))
        TRY(keep_copy(file->copy_path, text, err));
    file->has_copy = true;
    if (are_equal(text, &file->site_text))
        return ERR_NONE;
    struct site *site = NULL;
    TRY(parse(file, file->copy_path, text, &site, err));
    replace_site(file, site, text);
    return ERR_NONE;
}

void site_file_catch_up(struct site_file *file)
{
    struct err err;
    if (is_stale(file))
        return;
    if (file->has_copy)
        follow_text(file, file->askers);
    else if (keep_copy(file->copy_path, &file->text, &err))
        log_warning("%s", err.message);
}

void site_file_reload(struct site_file *file, peer_id asker)
{
    g_array_append_val(file->askers, asker);
    event_active(file->reloading, 0, 0);
}

const char *site_file_problem(const struct site_file *file)
{
    return file->problem.message;
}

void site_file_learn(struct site_file *file, const Learnt *learnt)
{
    struct err err;
    engine_flush(file->server->engine);
    if (engine_check_writable(file->server->engine, &err))
        return;
    free(file->learnt);
    file->learnt = wire_clone(learnt);
    AUTO_BUF struct buf bytes = {0};
    wire_pack(&bytes, learnt);
    if (pem_write_bytes(file->learnt_path, buf_text(&bytes), bytes.len, &err))
        log_warning("%s", err.message);
    struct site *site = NULL;
    AUTO_BUF struct buf text = {0};
    buf_add(&text, buf_text(&file->site_text), file->site_text.len);
    if (parse(file, file->copy_path, &text, &site, &err))
        log_error("%s", err.message);
    else
        switch_to(file, site, &text);
}
