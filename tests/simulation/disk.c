#include "disk.h"

#include <sqlite3.h>
#include <string.h>

#include "store/reserve.h"
#include "world.h"

enum {
    SECTOR_BYTES = 512,
    RESERVE_BYTES = 96 << 10,
    REGION_BYTES = 32 << 10, /* of a log's index */
    MOST_REGIONS = 8,
};

/* What an unsynced write replaced. */
struct undo {
    struct undo *earlier;
    size_t offset;
    size_t length;
    char bytes[];
};

struct file {
    GByteArray *bytes;
    bool exists;
    size_t synced_size;
    struct undo *unsynced;
    int readers;
    int mappings;
    char *regions[MOST_REGIONS];
};

struct handle {
    sqlite3_file base;
    struct file *file;
    int lock;
    bool is_mapped;
};

static struct {
    struct file files[3]; /* the database, its log and its journal */
    int64_t free_bytes;
    bool has_reserve;
    bool is_failing;
    int fuse; /* operations until the writer dies; negative for never */
} disk;

static struct file *file_named(const char *name)
{
    return &disk.files[g_str_has_suffix(name, "-wal") + 2 * g_str_has_suffix(name, "-journal")];
}

static struct file *file_of(sqlite3_file *handle)
{
    return ((struct handle *)handle)->file;
}

static void resize(struct file *file, size_t size)
{
    disk.free_bytes -= (int64_t)size - file->bytes->len;
    size_t before = file->bytes->len;
    g_byte_array_set_size(file->bytes, size);
    if (size > before)
        memset(file->bytes->data + before, 0, size - before);
}

static void make_durable(struct file *file)
{
    for (struct undo *undo = NULL; (undo = file->unsynced); free(undo))
        file->unsynced = undo->earlier;
    file->synced_size = file->bytes->len;
}

static bool operation_fails(void)
{
    if (disk.fuse > 0)
        disk.fuse--;
    if (disk.fuse == 0)
        return true;
    if (!disk.is_failing || !one_in(8))
        return false;
    TALLY(FAILED_WRITES_AND_SYNCS);
    return true;
}

static int read_file(sqlite3_file *handle, void *out, int length, sqlite3_int64 offset)
{
    const GByteArray *bytes = file_of(handle)->bytes;
    int64_t there = CLAMP(bytes->len - offset, 0, length);
    if (there > 0)
        memcpy(out, bytes->data + offset, there);
    memset((char *)out + there, 0, length - there);
    return there == length ? SQLITE_OK : SQLITE_IOERR_SHORT_READ;
}

static int write_file(sqlite3_file *handle, const void *bytes, int length, sqlite3_int64 offset)
{
    struct file *file = file_of(handle);
    if (operation_fails())
        return SQLITE_IOERR_WRITE;
    int64_t growth = offset + length - file->bytes->len;
    if (growth > 0 && growth > disk.free_bytes) {
        TALLY(WRITES_TO_A_FULL_DISK);
        return SQLITE_FULL;
    }
    if (growth > 0)
        resize(file, offset + length);
    struct undo *undo = xmalloc(sizeof *undo + length);
    *undo = (struct undo){file->unsynced, offset, length};
    memcpy(undo->bytes, file->bytes->data + offset, length);
    file->unsynced = undo;
    memcpy(file->bytes->data + offset, bytes, length);
    return SQLITE_OK;
}

static int sync_file(sqlite3_file *handle, UNUSED int flags)
{
    if (operation_fails()) {
        trace(NULL, "disk: a sync fails");
        return SQLITE_IOERR_FSYNC;
    }
    make_durable(file_of(handle));
    return SQLITE_OK;
}

static int truncate_file(sqlite3_file *handle, sqlite3_int64 size)
{
    if (operation_fails())
        return SQLITE_IOERR_TRUNCATE;
    resize(file_of(handle), size);
    return SQLITE_OK;
}

static int measure_file(sqlite3_file *handle, sqlite3_int64 *size)
{
    *size = file_of(handle)->bytes->len;
    return SQLITE_OK;
}

/* Transactions never overlap here. A lock only tells a connection whether it is the last. */
static int set_lock(sqlite3_file *base, int lock)
{
    struct handle *handle = (struct handle *)base;
    if (lock == SQLITE_LOCK_EXCLUSIVE && handle->file->readers > 1)
        return SQLITE_BUSY;
    handle->file->readers += (lock != SQLITE_LOCK_NONE) - (handle->lock != SQLITE_LOCK_NONE);
    handle->lock = lock;
    return SQLITE_OK;
}

static int close_file(sqlite3_file *handle)
{
    return set_lock(handle, SQLITE_LOCK_NONE);
}

static int is_reserved(UNUSED sqlite3_file *handle, int *reserved)
{
    *reserved = false;
    return SQLITE_OK;
}

static int control(UNUSED sqlite3_file *handle, UNUSED int operation, UNUSED void *argument)
{
    return SQLITE_NOTFOUND;
}

static int sector_size(UNUSED sqlite3_file *handle)
{
    return SECTOR_BYTES;
}

/* As SQLite assumes of Linux. */
static int characteristics(UNUSED sqlite3_file *handle)
{
    return SQLITE_IOCAP_POWERSAFE_OVERWRITE;
}

static int map_index(sqlite3_file *base, int region, int size, int extend, volatile void **memory)
{
    struct handle *handle = (struct handle *)base;
    g_assert(region < MOST_REGIONS && size == REGION_BYTES);
    handle->file->mappings += !handle->is_mapped;
    handle->is_mapped = true;
    if (extend && !handle->file->regions[region])
        handle->file->regions[region] = xcalloc(1, REGION_BYTES);
    *memory = handle->file->regions[region];
    return SQLITE_OK;
}

static int lock_index(UNUSED sqlite3_file *handle, UNUSED int first, UNUSED int count,
                      UNUSED int flags)
{
    return SQLITE_OK;
}

static void barrier(UNUSED sqlite3_file *handle)
{
}

static int unmap_index(sqlite3_file *base, UNUSED int delete)
{
    struct handle *handle = (struct handle *)base;
    handle->file->mappings -= handle->is_mapped;
    handle->is_mapped = false;
    for (size_t i = 0; handle->file->mappings == 0 && i < MOST_REGIONS; i++)
        free(g_steal_pointer(&handle->file->regions[i]));
    return SQLITE_OK;
}

static int open_file(UNUSED sqlite3_vfs *vfs, const char *name, sqlite3_file *handle, int flags,
                     int *granted)
{
    static const sqlite3_io_methods methods = {
        2,         close_file,   read_file,       write_file, truncate_file,
        sync_file, measure_file, set_lock,        set_lock,   is_reserved,
        control,   sector_size,  characteristics, map_index,  lock_index,
        barrier,   unmap_index};
    *(struct handle *)handle = (struct handle){{&methods}, file_named(name)};
    file_of(handle)->exists = true;
    if (granted)
        *granted = flags;
    return SQLITE_OK;
}

static void erase(struct file *file)
{
    resize(file, 0);
    make_durable(file);
    file->exists = false;
}

static int delete_file(UNUSED sqlite3_vfs *vfs, const char *name, UNUSED int sync_folder)
{
    if (operation_fails())
        return SQLITE_IOERR_DELETE;
    erase(file_named(name));
    return SQLITE_OK;
}

static int find_file(UNUSED sqlite3_vfs *vfs, const char *name, UNUSED int flags, int *found)
{
    *found = file_named(name)->exists;
    return SQLITE_OK;
}

static int keep_path(UNUSED sqlite3_vfs *vfs, const char *name, int room, char *path)
{
    g_strlcpy(path, name, room);
    return SQLITE_OK;
}

static int give_zeroes(UNUSED sqlite3_vfs *vfs, int count, char *out)
{
    memset(out, 0, count);
    return count;
}

void disk_begin(void)
{
    static sqlite3_vfs vfs = {1,
                              sizeof(struct handle),
                              .mxPathname = 4096,
                              .zName = "simulated",
                              .xOpen = open_file,
                              .xDelete = delete_file,
                              .xAccess = find_file,
                              .xFullPathname = keep_path,
                              .xRandomness = give_zeroes};
    sqlite3_vfs_register(&vfs, true);
    sqlite3_randomness(0, NULL);
    for (size_t i = 0; i < COUNT_OF(disk.files); i++) {
        if (!disk.files[i].bytes)
            disk.files[i].bytes = g_byte_array_new();
        erase(&disk.files[i]);
    }
    disk.has_reserve = false;
    disk.fuse = -1;
    disk_mend();
}

void disk_fill(int64_t free_bytes)
{
    disk.free_bytes = free_bytes;
}

void disk_set_failing(void)
{
    disk.is_failing = true;
}

void disk_mend(void)
{
    disk.free_bytes = INT32_MAX;
    disk.is_failing = false;
}

void disk_kill_writer_after(int operations)
{
    disk.fuse = operations;
}

bool disk_writer_is_dead(void)
{
    return disk.fuse == 0;
}

/* Each sector is left with any one of the contents that it has had since the last sync. */
static void lose_unsynced(struct file *file)
{
    int odds = ANY(int, 1, 2, 20);
    for (const struct undo *undo = file->unsynced; undo; undo = undo->earlier) {
        size_t end = LESSER(undo->offset + undo->length, file->bytes->len);
        for (size_t at = undo->offset, next = 0; at < end; at = next) {
            next = LESSER((at / SECTOR_BYTES + 1) * SECTOR_BYTES, end);
            if (!one_in(odds))
                continue;
            TALLY(UNSYNCED_SECTORS_LOST);
            memcpy(file->bytes->data + at, undo->bytes + (at - undo->offset), next - at);
        }
    }
    if (file->synced_size < file->bytes->len && one_in(2))
        resize(file, file->synced_size);
    make_durable(file);
}

void disk_restart(bool after_power_cut)
{
    disk.fuse = -1;
    for (size_t i = 0; after_power_cut && i < COUNT_OF(disk.files); i++)
        lose_unsynced(&disk.files[i]);
}

enum err_code reserve_keep(UNUSED const char *folder, struct err *err)
{
    if (disk.has_reserve)
        return ERR_NONE;
    if (disk.free_bytes < INT64_C(2) * RESERVE_BYTES)
        return err_set(err, ERR_DISK_FULL, "the disk is full");
    disk.free_bytes -= RESERVE_BYTES;
    disk.has_reserve = true;
    return ERR_NONE;
}

void reserve_release(UNUSED const char *folder)
{
    disk.free_bytes += disk.has_reserve ? RESERVE_BYTES : 0;
    disk.has_reserve = false;
}

bool reserve_is_needed(UNUSED const char *folder)
{
    return disk.free_bytes < RESERVE_BYTES;
}
