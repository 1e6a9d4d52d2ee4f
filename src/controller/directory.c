#include "controller/directory.h"

#include <glib.h>
#include <string.h>

#include "base/clock.h"
#include "controller/name_service.h"
#include "controller/workers.h"
#include "model/wire.h"

enum {
    THREADS = 4,
    PATIENCE_S = 10,
    FRESH_MS = 60000,
};

struct entry {
    uint32_t ids[2]; /* user and group; together the key */
    struct directory *directory;
    Owner *names; /* a clone; NULL until a lookup succeeds. Old ones serve while new ones come. */
    int64_t asked_ms;
    GArray *askers;
    struct event *deadline;

    /* The worker's, while `asking`. */
    bool asking;
    Owner *found;
    int cause;
};

struct directory {
    struct event_base *loop;
    struct workers *workers;
    GHashTable *entries;
    directory_fn *answered;
    void *context;
};

static void look_up(void *task)
{
    struct entry *entry = task;
    AUTO_ARENA struct arena arena = {0};
    Owner names = OWNER__INIT;
    names.uid = entry->ids[0];
    names.gid = entry->ids[1];
    struct passwd *user = NULL;
    struct group *group = NULL;
    entry->cause = name_service_find_user(NULL, names.uid, &arena, &user);
    if (!entry->cause)
        entry->cause = name_service_find_group(NULL, names.gid, &arena, &group);
    if (entry->cause)
        return;
    names.user_name = user ? user->pw_name : arena_printf(&arena, "%u", names.uid);
    names.home = user ? user->pw_dir : "/";
    names.shell = user && *user->pw_shell ? user->pw_shell : "/bin/sh";
    names.group_name = group ? group->gr_name : arena_printf(&arena, "%u", names.gid);
    entry->found = wire_clone(&names);
}

static void tell_askers(struct entry *entry, const char *trouble)
{
    struct err err;
    if (trouble)
        err_fill(&err, ERR_TRY_LATER, "the user directory gave no answer about uid %u: %s",
                 entry->ids[0], trouble);
    event_del(entry->deadline);
    g_autoptr(GArray) askers = entry->askers;
    entry->askers = g_array_new(false, false, sizeof(peer_id));
    for (guint i = 0; i < askers->len; i++)
        entry->directory->answered(entry->directory->context, g_array_index(askers, peer_id, i),
                                   trouble ? &err : NULL);
}

static void looked_up(void *task)
{
    struct entry *entry = task;
    entry->asking = false;
    if (entry->found) {
        free(entry->names);
        entry->names = g_steal_pointer(&entry->found);
    }
    tell_askers(entry, entry->names ? NULL : strerror(entry->cause));
}

static void on_deadline(UNUSED evutil_socket_t fd, UNUSED short what, void *entry)
{
    tell_askers(entry, "it is not responding");
}

static void free_entry(void *item)
{
    struct entry *entry = item;
    event_free(entry->deadline);
    g_array_unref(entry->askers);
    free(entry->names);
    free(entry);
}

struct directory *directory_new(struct event_base *loop, directory_fn *answered, void *context)
{
    struct directory *directory = xmalloc(sizeof *directory);
    *directory = (struct directory){
        loop, workers_new(loop, THREADS),
        g_hash_table_new_full(g_int64_hash, g_int64_equal, free_entry, NULL), answered, context};
    return directory;
}

void directory_free(struct directory *directory)
{
    /* A lookup may never return, and must not keep the process from ending. */
    if (!directory || workers_unfinished(directory->workers) > 0)
        return;
    workers_free(directory->workers);
    g_hash_table_destroy(directory->entries);
    free(directory);
}

static struct entry *entry_for(struct directory *directory, const Owner *owner)
{
    struct entry wanted = {{owner->uid, owner->gid}, directory};
    struct entry *entry = g_hash_table_lookup(directory->entries, &wanted);
    if (entry)
        return entry;
    entry = xmalloc(sizeof *entry);
    *entry = wanted;
    entry->askers = g_array_new(false, false, sizeof(peer_id));
    entry->deadline = evtimer_new(directory->loop, on_deadline, entry);
    g_hash_table_add(directory->entries, entry);
    return entry;
}

bool directory_fill(struct directory *directory, Owner *owner, struct arena *arena, peer_id asker)
{
    struct entry *entry = entry_for(directory, owner);
    if (!entry->asking && (!entry->names || clock_steady_ms() - entry->asked_ms > FRESH_MS)) {
        entry->asking = true;
        entry->asked_ms = clock_steady_ms();
        workers_run(directory->workers, look_up, looked_up, entry);
    }
    if (!entry->names) {
        if (entry->askers->len == 0)
            event_add(entry->deadline, &(struct timeval){PATIENCE_S});
        g_array_append_val(entry->askers, asker);
        return false;
    }
    const Owner *names = wire_copy(arena, entry->names);
    owner->user_name = names->user_name;
    owner->group_name = names->group_name;
    owner->home = names->home;
    owner->shell = names->shell;
    return true;
}
