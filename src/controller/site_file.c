#include "controller/site_file.h"

#include <string.h>

#include "base/io.h"
#include "base/paths.h"
#include "controller/pulse.h"
#include "controller/site_audit.h"
#include "controller/staff.h"
#include "controller/workers.h"
#include "model/wire.h"
#include "site/limits.h"

struct site_file {
    struct server *server;
    char *path;
    char *copy_path;
    struct buf text; /* as it was last read */
    struct err problem;

    struct site *site; /* in force */
    struct buf site_text;
    bool has_copy;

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

static enum err_code parse(const char *path, const struct buf *text, struct site **site,
                           struct err *err)
{
    return site_parse(path, buf_text(text), text->len, site, err);
}

static enum err_code keep_copy(const struct site_file *file, struct err *err)
{
    g_autoptr(GError) error = NULL;
    if (g_file_set_contents_full(file->copy_path, buf_text(&file->text), (gssize)file->text.len,
                                 G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE, 0600,
                                 &error))
        return ERR_NONE;
    return err_set(err, ERR_SYSTEM, "cannot keep a copy of the site: %s", error->message);
}

static void take_text(struct site_file *file)
{
    buf_truncate(&file->site_text, 0);
    buf_add(&file->site_text, buf_text(&file->text), file->text.len);
}

static bool is_in_force(const struct site_file *file)
{
    return file->text.len == file->site_text.len &&
           memcmp(buf_text(&file->text), buf_text(&file->site_text), file->text.len) == 0;
}

/* What is judged must be what the new core will load, so all changes are stored first. */
static enum err_code admit(struct site_file *file, const struct site *site, const GArray *askers,
                           struct err *err)
{
    struct engine *engine = file->server->engine;
    engine_flush(engine);
    TRY(engine_check_writable(engine, err));
    if (core_check_site(engine_core(engine), site, err))
        return err_prefix(err, "%s", file->path);
    /* Stored first, so that a crash may repeat the entry but cannot lose it. */
    site_audit_record(file->server, askers, buf_text(&file->site_text), buf_text(&file->text));
    engine_flush(engine);
    return keep_copy(file, err);
}

static enum err_code put_in_force(struct site_file *file, const GArray *askers, struct err *err)
{
    struct server *server = file->server;
    struct site *site = NULL;
    TRY(parse(file->path, &file->text, &site, err));
    if (admit(file, site, askers, err)) {
        site_free(site);
        return err->code;
    }
    server->site = site;
    engine_change_site(server->engine, site);
    staff_appoint(server->staff, engine_core(server->engine));
    pulse_start(server);
    workers_finish(server->forecaster);
    site_free(file->site);
    file->site = site;
    take_text(file);
    log_info("the changed site file is in force");
    return ERR_NONE;
}

static void follow_text(struct site_file *file, const GArray *askers)
{
    struct err err;
    if (!file->problem.code && !is_in_force(file) && put_in_force(file, askers, &err))
        file->problem = err;
    if (file->problem.code)
        log_error("the earlier site stays in force: %s", file->problem.message);
}

static void on_reload(UNUSED evutil_socket_t fd, UNUSED short what, void *context)
{
    struct site_file *file = context;
    g_autoptr(GArray) askers = file->askers;
    file->askers = g_array_new(false, false, sizeof(peer_id));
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
        .reloading = event_new(server->loop, -1, 0, on_reload, file),
        .askers = g_array_new(false, false, sizeof(peer_id)),
    };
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
    free(file->copy_path);
    free(file->path);
    free(file);
}

enum err_code site_file_choose_first(struct site_file *file, struct err *err)
{
    file->has_copy = !io_read_file(file->copy_path, SITE_MOST_BYTES, &file->site_text, err) &&
                     !parse(file->copy_path, &file->site_text, &file->site, err);
    if (!file->has_copy) {
        *err = file->problem;
        TRY(err->code);
        TRY(parse(file->path, &file->text, &file->site, err));
        take_text(file);
    }
    file->server->site = file->site;
    return ERR_NONE;
}

void site_file_catch_up(struct site_file *file)
{
    struct err err;
    if (file->has_copy)
        follow_text(file, file->askers);
    else if (keep_copy(file, &err))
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
