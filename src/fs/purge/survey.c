/* survey.c - finding the old files, and writing them down by owner. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "fs/purge/stages.h"
#include "fs/scan/walk.h"
#include "model/wire.h"

enum {
    MOST_DRAFT_BYTES = 32 << 20, /* of all users together */
    WITHIN_OWN = 1 << 16,        /* is handed down with the protections' flags */
    GATE_DEPTH = 3,
};

/* A list that is being made. */
struct draft {
    PurgeList list;
    GHashTable *places; /* from a walk's folder, by serial, to its place in the list */
    struct arena arena;
};

struct owner {
    uint32_t uid;
    bool is_passed_over;
    char *batch; /* not kept open, since there may be more users than descriptors */
    uint32_t lists;
    struct draft *draft;
};

struct survey {
    struct run *run;
    GMutex lock; /* over all below, and the run */
    GHashTable *owners;
    size_t draft_bytes;
    struct tally seen;
};

static void free_draft(struct draft *draft)
{
    if (!draft)
        return;
    g_hash_table_unref(draft->places);
    arena_free(&draft->arena);
    free(draft);
}

static void free_owner(void *item)
{
    struct owner *owner = item;
    free_draft(owner->draft);
    free(owner->batch);
    free(owner);
}

static struct owner *owner_of(struct survey *survey, uint32_t uid)
{
    struct owner *owner = g_hash_table_lookup(survey->owners, GUINT_TO_POINTER(uid));
    if (!owner) {
        owner = xcalloc(1, sizeof *owner);
        owner->uid = uid;
        /* Without root, no other user's quarantine can be made. */
        owner->is_passed_over = geteuid() != 0 && uid != geteuid();
        g_hash_table_insert(survey->owners, GUINT_TO_POINTER(uid), owner);
    }
    return owner;
}

static enum err_code note_batch(UNUSED struct run *run, struct batch *batch, void *survey,
                                UNUSED struct err *err)
{
    owner_of(survey, batch->uid)->is_passed_over |= batch->has_terms;
    return ERR_NONE;
}

static int by_folder(const void *a, const void *b)
{
    const PurgeFile *left = *(PurgeFile *const *)a;
    const PurgeFile *right = *(PurgeFile *const *)b;
    int order = COMPARE(left->folder, right->folder);
    return order ? order : COMPARE(left->inode, right->inode);
}

static enum err_code store(struct run *run, struct owner *owner, const PurgeList *list,
                           struct err *err)
{
    AUTO_BATCH struct batch batch = {0};
    TRY(owner->batch ? batch_open(run->root, owner->uid, owner->batch, &batch, err)
                     : batch_make(run->root, owner->uid, BATCH_DUE, &batch, err));
    if (!owner->batch)
        owner->batch = xstrdup(batch.name);
    return batch_write_list(&batch, owner->lists++, list, err);
}

static void flush(struct survey *survey, struct owner *owner)
{
    struct run *run = survey->run;
    struct draft *draft = g_steal_pointer(&owner->draft);
    PurgeList *list = &draft->list;
    qsort(list->files, list->n_files, sizeof(PurgeFile *), by_folder);
    for (uint32_t i = 0; i < list->n_files; i++)
        list->files[i]->slot = i;
    struct err err;
    if (!run->is_dry && store(run, owner, list, &err)) {
        run_record_failure(run, err.message);
        owner->is_passed_over = true;
    } else if (run->rule->notice_s > 0) {
        for (size_t i = 0; i < list->n_files; i++)
            run_record(run, ACTION_LISTED, owner->uid, list, list->files[i], NULL);
        run_flush_log(run);
    } else if (run->is_dry) {
        quarantine_foresee(run, owner->uid, list);
    }
    survey->draft_bytes -= draft->arena.used;
    free_draft(draft);
}

static void flush_largest(struct survey *survey)
{
    struct owner *largest = NULL;
    GHashTableIter at;
    g_hash_table_iter_init(&at, survey->owners);
    for (void *item = NULL; g_hash_table_iter_next(&at, NULL, &item);) {
        struct owner *owner = item;
        if (owner->draft && (!largest || owner->draft->arena.used > largest->draft->arena.used))
            largest = owner;
    }
    if (largest)
        flush(survey, largest);
}

static uint32_t add_folder(struct draft *draft, const struct walk_folder *folder, uint32_t parent)
{
    PurgeFolder *record = wire_new(&draft->arena, &purge_folder__descriptor);
    record->parent = parent;
    record->name = arena_strdup(&draft->arena, folder->name);
    record->inode = folder->facts.inode;
    record->mode = folder->facts.mode;
    record->uid = folder->facts.uid;
    record->gid = folder->facts.gid;
    uint32_t place = (uint32_t)draft->list.n_folders;
    ARENA_PUSH(&draft->arena, draft->list.folders, draft->list.n_folders, record);
    g_hash_table_insert(draft->places, GSIZE_TO_POINTER(folder->serial), GUINT_TO_POINTER(place));
    return place;
}

static uint32_t place_of(struct draft *draft, const struct walk_folder *folder)
{
    AUTO_FREE const struct walk_folder **missing = NULL;
    size_t count = 0;
    void *known = NULL;
    for (; folder && !g_hash_table_lookup_extended(draft->places, GSIZE_TO_POINTER(folder->serial),
                                                   NULL, &known);
         folder = folder->parent) {
        missing = xgrow(missing, count, sizeof(struct walk_folder *));
        missing[count++] = folder;
    }
    uint32_t place = GPOINTER_TO_UINT(known);
    while (count > 0)
        place = add_folder(draft, missing[--count], place);
    return place;
}

static void add_file(struct draft *draft, const struct walk_folder *folder,
                     const struct walk_entry *entry)
{
    PurgeFile *file = wire_new(&draft->arena, &purge_file__descriptor);
    file->folder = place_of(draft, folder);
    file->name = arena_strdup(&draft->arena, entry->name);
    file->inode = entry->facts.inode;
    file->bytes = entry->facts.bytes;
    file->atime_ns = entry->facts.atime_ns;
    file->mtime_ns = entry->facts.mtime_ns;
    file->ctime_ns = entry->facts.ctime_ns;
    file->newest_ns = facts_newest_ns(&entry->facts);
    file->mode = entry->facts.mode;
    file->gid = entry->facts.gid;
    file->links = entry->facts.links;
    ARENA_PUSH(&draft->arena, draft->list.files, draft->list.n_files, file);
}

static void list_file(struct survey *survey, const struct walk_folder *folder,
                      const struct walk_entry *entry)
{
    struct owner *owner = owner_of(survey, entry->facts.uid);
    if (owner->is_passed_over)
        return;
    if (!owner->draft) {
        owner->draft = xmalloc(sizeof *owner->draft);
        *owner->draft = (struct draft){PURGE_LIST__INIT, g_hash_table_new(NULL, NULL)};
    }
    size_t before = owner->draft->arena.used;
    add_file(owner->draft, folder, entry);
    survey->draft_bytes += owner->draft->arena.used - before;
    if (owner->draft->list.n_files == PURGE_LIST_FILES)
        flush(survey, owner);
    else if (survey->draft_bytes > MOST_DRAFT_BYTES)
        flush_largest(survey);
}

static struct protection protection_of(const struct walk_folder *folder)
{
    return (struct protection){folder->mark, folder->flags};
}

/* Of the root's own folder only the gates are looked at, for what users keep there. Nothing of
 * root's in them is entered, so no list can lead into a vault. */
static bool is_off_limits(const struct run *run, const struct walk_folder *folder)
{
    if (!(folder->flags & WITHIN_OWN))
        /* Files in another managed root's quarantine are that one's to delete. */
        return folder->parent && strcmp(folder->name, ROOT_OWN_FOLDER) == 0 &&
               folder->facts.uid == 0;
    if (folder->depth >= GATE_DEPTH)
        return folder->facts.uid == 0;
    return run->root->keeper != 0 ||
           (folder->depth > 1 && strcmp(folder->name, ROOT_USERS_FOLDER) != 0);
}

static bool enter(void *context, struct walk_folder *folder)
{
    const struct survey *survey = context;
    struct protection protection =
        folder->parent ? protections_step(protection_of(folder->parent), folder->name)
                       : protections_at_top(survey->run->protections);
    folder->mark = protection.node;
    folder->flags = protection.flags;
    if (folder->depth == 1 && strcmp(folder->name, ROOT_OWN_FOLDER) == 0)
        folder->flags |= WITHIN_OWN;
    return !(protection.flags & PROTECT_WHOLLY) && !is_off_limits(survey->run, folder);
}

static void visit(void *context, const struct walk_folder *folder, const struct walk_entry *entries,
                  size_t count)
{
    struct survey *survey = context;
    const struct run *run = survey->run;
    if (folder->flags & WITHIN_OWN && folder->depth < GATE_DEPTH)
        return;
    g_mutex_lock(&survey->lock);
    for (size_t i = 0; i < count; i++) {
        const struct facts *facts = &entries[i].facts;
        if (!S_ISREG(facts->mode))
            continue;
        survey->seen.files++;
        survey->seen.bytes += facts->bytes;
        unsigned flags = protections_of_file(run->protections, protection_of(folder),
                                             entries[i].name, facts->uid, facts->gid);
        if (!run_spares(run, STAGE_LIST, flags, facts_newest_ns(facts)))
            list_file(survey, folder, &entries[i]);
    }
    g_mutex_unlock(&survey->lock);
}

static void skip(void *context, const struct walk_folder *folder, const char *name, int error)
{
    struct survey *survey = context;
    if (error == EXDEV || (error == EACCES && geteuid() != 0))
        return;
    AUTO_BUF struct buf path = {0};
    buf_add_text(&path, survey->run->filesystem->path);
    walk_add_path(&path, folder, name);
    AUTO_BUF struct buf message = {0};
    buf_add_text(&message, "cannot read ");
    show_path(&message, buf_text(&path));
    buf_printf(&message, ": %s", g_strerror(error));
    g_mutex_lock(&survey->lock);
    run_record_failure(survey->run, buf_text(&message));
    g_mutex_unlock(&survey->lock);
}

static void tick(void *context)
{
    struct survey *survey = context;
    g_mutex_lock(&survey->lock);
    progress_show(&survey->run->progress, "looking", survey->seen.files, survey->seen.bytes);
    g_mutex_unlock(&survey->lock);
}

static enum err_code finish(struct survey *survey, struct owner *owner, struct err *err)
{
    struct run *run = survey->run;
    if (owner->draft)
        flush(survey, owner);
    if (!owner->batch || run->rule->notice_s == 0)
        return ERR_NONE;
    AUTO_BATCH struct batch batch = {0};
    if (!batch_open(run->root, owner->uid, owner->batch, &batch, err))
        return notify_owner(run, &batch, err);
    run_record_failure(run, err->message);
    return ERR_NONE;
}

static enum err_code walk_and_finish(struct survey *survey, struct err *err)
{
    struct run *run = survey->run;
    TRY(run_each_batch(run, BATCH_DUE, note_batch, survey, err));
    TRY(run_refresh_protections(run, err));
    struct walk_visitor visitor = {enter, visit, skip, tick, survey};
    TRY(walk_tree(run->workers, run->root->fd, &visitor, err));
    GHashTableIter at;
    g_hash_table_iter_init(&at, survey->owners);
    for (void *owner = NULL; g_hash_table_iter_next(&at, NULL, &owner);)
        TRY(finish(survey, owner, err));
    return ERR_NONE;
}

enum err_code survey_tree(struct run *run, struct err *err)
{
    struct survey survey = {run, .owners = g_hash_table_new_full(NULL, NULL, NULL, free_owner)};
    g_mutex_init(&survey.lock);
    enum err_code code = walk_and_finish(&survey, err);
    g_hash_table_unref(survey.owners);
    g_mutex_clear(&survey.lock);
    return code;
}
