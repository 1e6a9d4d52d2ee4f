/* notices.c - the notices that owners get. */
#include <string.h>
#include <time.h>

#include "base/clock.h"
#include "base/prose.h"
#include "fs/purge/stages.h"
#include "model/wire.h"
#include "net/client.h"
#include "net/people.h"
#include "sheet/forms.h"

enum {
    PATHS_SHOWN = 50,
    LONGEST_PATH_SHOWN = 1000,
};

struct contents {
    struct tally tally;
    size_t shown;
    struct buf paths;
};

static void add_list(struct contents *contents, const char *top, const PurgeList *list)
{
    for (size_t i = 0; i < list->n_files; i++) {
        const PurgeFile *file = list->files[i];
        contents->tally.bytes += file->bytes;
        if (++contents->tally.files > PATHS_SHOWN)
            continue;
        AUTO_FREE char *path = purge_file_path(top, list, file);
        if (strlen(path) > LONGEST_PATH_SHOWN)
            continue;
        contents->shown++;
        buf_add_text(&contents->paths, "  ");
        show_path(&contents->paths, path);
        buf_add_char(&contents->paths, '\n');
    }
}

/* A notice is mailed, and may be read anywhere. */
static void add_instant_and_zone(struct buf *out, int64_t instant_ms)
{
    sheet_add_instant(out, instant_ms);
    struct tm parts;
    if (localtime_r(&(time_t){instant_ms / 1000}, &parts))
        buf_printf(out, " %s", parts.tm_zone);
}

static void write_due(struct buf *subject, struct buf *text, const struct run *run, const char *day)
{
    AUTO_ARENA struct arena arena = {0};
    buf_printf(subject, " on %s will be purged from %s", run->filesystem->name, day);
    buf_printf(text,
               "These files of yours have not been read, written or changed for %s.\n"
               "From %s, those that are still unused will be moved to quarantine,\n"
               "and deleted %s later. Copy elsewhere whatever you want to keep.\n\n"
               "To list them all: drover fs due %s\n",
               prose_time(&arena, run->rule->after_s), day,
               prose_time(&arena, run->rule->quarantine_s), run->filesystem->name);
}

static void write_held(struct buf *subject, struct buf *text, const struct run *run,
                       const char *day)
{
    AUTO_ARENA struct arena arena = {0};
    buf_printf(subject, " on %s went to quarantine, to be deleted from %s", run->filesystem->name,
               day);
    buf_printf(text,
               "These files of yours had not been read, written or changed for %s,\n"
               "so they have been moved to quarantine. From %s they will be deleted.\n\n"
               "To list them all: drover fs quarantine %s\n"
               "To bring back a file, or all that were under a folder: drover fs restore PATH\n",
               prose_time(&arena, run->rule->after_s), day, run->filesystem->name);
}

static enum err_code send_notice(const struct run *run, const struct batch *batch,
                                 const struct contents *contents, int64_t until_ms, struct err *err)
{
    AUTO_BUF struct buf day = {0};
    AUTO_BUF struct buf subject = {0};
    AUTO_BUF struct buf text = {0};
    add_instant_and_zone(&day, until_ms);
    show_files(&subject, contents->tally.files, contents->tally.bytes);
    (batch->kind == BATCH_DUE ? write_due : write_held)(&subject, &text, run, buf_text(&day));
    buf_printf(&text, "\n%s", buf_text(&contents->paths));
    if (contents->shown < contents->tally.files)
        buf_printf(&text, "  and %zu more\n", (size_t)contents->tally.files - contents->shown);

    AUTO_ARENA struct arena arena = {0};
    Notice *notice = wire_new(&arena, &notice__descriptor);
    notice->topic = "purge";
    notice->subject = subject.data;
    notice->text = text.data;
    ARENA_PUSH(&arena, notice->users, notice->n_users,
               arena_strdup(&arena, people_user_name(batch->uid)));
    SendNotices send = SEND_NOTICES__INIT;
    ARENA_PUSH(&arena, send.notices, send.n_notices, notice);
    if (client_ask(CALL__BODY_SEND_NOTICES, &send, &arena, NULL, err))
        return err_prefix(err, "stopped, since %s cannot be told", notice->users[0]);
    return ERR_NONE;
}

enum err_code notify_owner(struct run *run, struct batch *batch, struct err *err)
{
    struct contents contents = {0};
    for (unsigned i = 0; i < batch->lists->len; i++) {
        AUTO_ARENA struct arena arena = {0};
        PurgeList *list = NULL;
        if (batch_read_list(batch, g_array_index(batch->lists, uint32_t, i), &arena, &list, err))
            run_record_failure(run, err->message);
        else if (list)
            add_list(&contents, run->filesystem->path, list);
    }
    if (contents.tally.files == 0) {
        batch_remove_if_empty(batch);
        return ERR_NONE;
    }
    int64_t period_ms =
        (batch->kind == BATCH_DUE ? run->rule->notice_s : run->rule->quarantine_s) * 1000;
    enum err_code code = send_notice(run, batch, &contents, clock_wall_ms() + period_ms, err);
    buf_free(&contents.paths);
    TRY(code);
    int64_t told_ms = clock_wall_ms();
    if (batch_write_terms(batch, told_ms, told_ms + period_ms, err))
        run_record_failure(run, err->message);
    return ERR_NONE;
}
