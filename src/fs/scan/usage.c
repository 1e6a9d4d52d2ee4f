#include "fs/scan/usage.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/io.h"
#include "base/time_units.h"
#include "fs/commands.h"
#include "fs/inode_map.h"
#include "fs/root.h"
#include "fs/scan/walk.h"

enum {
    USUAL_LINK_MEMORY = 1 << 20,
    INODES_A_KEY = 64,
};

const int usage_age_days[USAGE_AGES] = {0, 1, 7, 30, 60, 90, 180, 365};

/* All that is needed to count a file later. */
struct sighting {
    uint64_t inode;
    struct amount amount;
    int64_t newest_ns;
    uint32_t uid;
    uint32_t gid;
    struct folder_usage *folder;
};

struct count {
    const struct usage_request *request;
    struct usage *usage;
    int64_t now_s;
    bool is_managed;
    GMutex lock;
    struct inode_map linked; /* a bit for each inode met, since neighbours are often met together */
    FILE *put_off;           /* sightings for which that had no room */
    int put_off_error;
};

static void add(struct amount *sum, const struct amount *amount)
{
    sum->files += amount->files;
    /* A few sparse files can claim more than a number holds. */
    sum->bytes = LESSER(sum->bytes + amount->bytes, (uint64_t)INT64_MAX);
    sum->disk_bytes += amount->disk_bytes;
}

static struct amount *amount_of(struct usage *usage, GHashTable *owners, uint32_t id)
{
    struct owner_usage *owner = g_hash_table_lookup(owners, GUINT_TO_POINTER(id));
    if (!owner) {
        owner = arena_alloc(&usage->arena, sizeof *owner);
        owner->id = id;
        g_hash_table_insert(owners, GUINT_TO_POINTER(id), owner);
    }
    return &owner->amount;
}

static void count_file(struct count *count, const struct sighting *file)
{
    struct usage *usage = count->usage;
    int64_t days = (count->now_s - file->newest_ns / NS_PER_S) / DAY_S;
    size_t band = 0;
    while (band + 1 < USAGE_AGES && days >= usage_age_days[band + 1])
        band++;
    add(&usage->total, &file->amount);
    add(&usage->by_age[band], &file->amount);
    add(&file->folder->amount, &file->amount);
    add(amount_of(usage, usage->by_user, file->uid), &file->amount);
    add(amount_of(usage, usage->by_group, file->gid), &file->amount);
}

static void put_off(struct count *count, const struct sighting *file)
{
    if (count->put_off_error)
        return;
    if (!count->put_off) {
        int fd = open(g_get_tmp_dir(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
        count->put_off = fd < 0 ? NULL : fdopen(fd, "w+");
    }
    if (!count->put_off || fwrite(file, sizeof *file, 1, count->put_off) != 1)
        count->put_off_error = errno;
}

static void count_once(struct count *count, const struct sighting *file)
{
    uint64_t *met = inode_map_at(&count->linked, file->inode / INODES_A_KEY);
    uint64_t bit = UINT64_C(1) << file->inode % INODES_A_KEY;
    if (!met) {
        put_off(count, file);
    } else if (*met & bit) {
        count->usage->further_names++;
    } else {
        *met |= bit;
        count_file(count, file);
    }
}

/* No inode that was put off is in the map, so each round can start with an empty one. */
static enum err_code count_what_was_put_off(struct count *count, struct err *err)
{
    while (count->put_off) {
        FILE *round = g_steal_pointer(&count->put_off);
        inode_map_clear(&count->linked);
        if (fseek(round, 0, SEEK_SET) < 0)
            count->put_off_error = errno;
        struct sighting file;
        while (!count->put_off_error && fread(&file, sizeof file, 1, round) == 1)
            count_once(count, &file);
        if (ferror(round) && !count->put_off_error)
            count->put_off_error = EIO;
        fclose(round);
    }
    errno = count->put_off_error;
    return errno ? err_sys(err, "cannot keep track of hard links in %s", g_get_tmp_dir())
                 : ERR_NONE;
}

static bool enter(void *context, struct walk_folder *folder)
{
    struct count *count = context;
    struct usage *usage = count->usage;
    if (count->is_managed && folder->depth == 1 && strcmp(folder->name, ROOT_OWN_FOLDER) == 0)
        return false;
    g_mutex_lock(&count->lock);
    usage->folders++;
    if (folder->depth <= count->request->folder_depth &&
        usage->by_folder->len <= USAGE_MOST_FOLDERS) {
        struct folder_usage *own = arena_alloc(&usage->arena, sizeof *own);
        own->parent = folder->mark;
        own->name = arena_strdup(&usage->arena, folder->name);
        g_ptr_array_add(usage->by_folder, own);
        folder->mark = own;
    }
    g_mutex_unlock(&count->lock);
    return true;
}

static void visit(void *context, const struct walk_folder *folder, const struct walk_entry *entries,
                  size_t entry_count)
{
    struct count *count = context;
    g_mutex_lock(&count->lock);
    for (size_t i = 0; i < entry_count; i++) {
        const struct facts *facts = &entries[i].facts;
        struct sighting file = {
            .inode = facts->inode,
            .amount = {1, facts->bytes, facts->disk_bytes},
            .newest_ns = facts_newest_ns(facts),
            .uid = facts->uid,
            .gid = facts->gid,
            .folder = folder->mark,
        };
        if (S_ISLNK(facts->mode))
            count->usage->symlinks++;
        else if (!S_ISREG(facts->mode))
            count->usage->others++;
        else if (facts->links > 1)
            count_once(count, &file);
        else
            count_file(count, &file);
    }
    g_mutex_unlock(&count->lock);
}

static void skip(void *context, const struct walk_folder *folder, const char *name, int error)
{
    struct count *count = context;
    g_mutex_lock(&count->lock);
    if (error == EXDEV) {
        count->usage->mounts++;
    } else if (count->usage->unreadable++ < COMMAND_MOST_WARNINGS) {
        AUTO_BUF struct buf path = {0};
        buf_add_text(&path, count->request->path);
        walk_add_path(&path, folder, name);
        command_warn_of_path("cannot read", buf_text(&path), g_strerror(error));
    }
    g_mutex_unlock(&count->lock);
}

static void tick(void *context)
{
    struct count *count = context;
    g_mutex_lock(&count->lock);
    struct amount total = count->usage->total;
    g_mutex_unlock(&count->lock);
    if (count->request->progress)
        progress_show(count->request->progress, "scanning", total.files, total.bytes);
}

enum err_code usage_measure(const struct usage_request *request, struct usage *usage,
                            struct err *err)
{
    usage->by_user = g_hash_table_new(NULL, NULL);
    usage->by_group = g_hash_table_new(NULL, NULL);
    usage->by_folder = g_ptr_array_new();
    AUTO_CLOSE int top = open(request->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (top < 0)
        return err_sys(err, "cannot scan %.800s", request->path);

    struct count count = {
        .request = request,
        .usage = usage,
        .now_s = clock_wall_ms() / 1000,
        .is_managed = root_is_marked(top),
        .linked.most = request->link_memory ? request->link_memory : USUAL_LINK_MEMORY,
    };
    g_mutex_init(&count.lock);
    struct workers *workers = workers_new(request->threads);
    struct walk_visitor visitor = {enter, visit, skip, tick, &count};
    enum err_code code = walk_tree(workers, top, &visitor, err);
    workers_free(workers);
    if (!code)
        code = count_what_was_put_off(&count, err);
    inode_map_clear(&count.linked);
    g_mutex_clear(&count.lock);

    for (unsigned i = usage->by_folder->len; i-- > 1;) {
        struct folder_usage *folder = usage->by_folder->pdata[i];
        add(&folder->parent->amount, &folder->amount);
    }
    return code;
}

void usage_free(struct usage *usage)
{
    g_clear_pointer(&usage->by_user, g_hash_table_unref);
    g_clear_pointer(&usage->by_group, g_hash_table_unref);
    g_clear_pointer(&usage->by_folder, g_ptr_array_unref);
    arena_free(&usage->arena);
}
