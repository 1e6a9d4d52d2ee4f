/* native_gpfs.c - GPFS's quotas, through mmrepquota and mmsetquota. A project is the fileset of its
 * name. */
#include <inttypes.h>
#include <string.h>

#include "base/arena.h"
#include "base/number.h"
#include "base/text.h"
#include "fs/quota/native.h"
#include "fs/tool.h"

static const struct {
    const char *option;
    const char *word;
} kinds[] = {
    [QUOTA_RULE__SUBJECT__USER] = {"-u", "user"},
    [QUOTA_RULE__SUBJECT__GROUP] = {"-g", "group"},
    [QUOTA_RULE__SUBJECT__PROJECT] = {"-j", "fileset"},
};

static const struct {
    const char *title;
    uint64_t unit;
    size_t field;
} columns[] = {
    {"blockUsage", 1024, offsetof(struct native_quota, bytes)},
    {"blockQuota", 1024, offsetof(struct native_quota, limits.soft_bytes)},
    {"blockLimit", 1024, offsetof(struct native_quota, limits.bytes)},
    {"filesUsage", 1, offsetof(struct native_quota, files)},
    {"filesQuota", 1, offsetof(struct native_quota, limits.soft_files)},
    {"filesLimit", 1, offsetof(struct native_quota, limits.files)},
};

static const char *device_of(const struct native *native)
{
    return native->device + (text_starts_with(native->device, "/dev/") ? strlen("/dev/") : 0);
}

static const char *cell_of(char **titles, char **cells, const char *title)
{
    for (size_t i = 0; titles && titles[i] && cells[i]; i++)
        if (strcmp(titles[i], title) == 0)
            return cells[i];
    return "";
}

/* Usage can be below 0, until mmcheckquota mends it. */
static enum err_code keep_row(const struct native *native, QuotaRule__Subject subject,
                              char **titles, char **cells, struct err *err)
{
    AUTO_FREE struct native_quota *quota = xcalloc(1, sizeof *quota);
    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        int64_t value = 0;
        if (number_parse(cell_of(titles, cells, columns[i].title), INT64_MIN / 1024,
                         INT64_MAX / 1024, &value, err))
            return err_prefix(err, "mmrepquota's %s", columns[i].title);
        *(uint64_t *)((char *)quota + columns[i].field) =
            (uint64_t)GREATER(value, 0) * columns[i].unit;
    }
    const char *name =
        cell_of(titles, cells, subject == QUOTA_RULE__SUBJECT__PROJECT ? "name" : "id");
    char *key = xasprintf("%s %s", kinds[subject].word, name);
    if (g_hash_table_replace(native->cache, key, g_steal_pointer(&quota)))
        return ERR_NONE;
    return err_set(err, ERR_UNSUPPORTED,
                   "%s keeps %s quotas for each fileset, and Drover sets only those of a whole "
                   "file system",
                   device_of(native), kinds[subject].word);
}

/* Once for each kind; the cache then has the kind's word as a key. */
static enum err_code read_report(const struct native *native, QuotaRule__Subject subject,
                                 struct err *err)
{
    if (g_hash_table_contains(native->cache, kinds[subject].word))
        return ERR_NONE;
    AUTO_BUF struct buf out = {0};
    TRY(tool_run(TOOL_WORDS("mmrepquota", kinds[subject].option, "-Y", device_of(native)), &out,
                 err));
    AUTO_STRLIST struct strlist lines = {0};
    strlist_split(&lines, buf_text(&out), "\n");
    g_auto(GStrv) titles = NULL;
    for (size_t i = 0; i < lines.count; i++) {
        g_auto(GStrv) cells = g_strsplit(lines.items[i], ":", 0);
        if (text_starts_with(lines.items[i], "mmrepquota::HEADER:")) {
            g_strfreev(titles);
            titles = g_steal_pointer(&cells);
        } else if (text_starts_with(lines.items[i], "mmrepquota:")) {
            TRY(keep_row(native, subject, titles, cells, err));
        }
    }
    if (!titles)
        return err_set(err, ERR_INVALID, "mmrepquota's answer is not understood: %.300s",
                       buf_text(&out));
    g_hash_table_insert(native->cache, xstrdup(kinds[subject].word), NULL);
    return ERR_NONE;
}

static enum err_code list(const struct native *native, QuotaRule__Subject subject, GArray *ids,
                          struct err *err)
{
    TRY(read_report(native, subject, err));
    AUTO_FREE char *start = xasprintf("%s ", kinds[subject].word);
    GHashTableIter at;
    g_hash_table_iter_init(&at, native->cache);
    for (void *key = NULL; g_hash_table_iter_next(&at, &key, NULL);) {
        if (!text_starts_with(key, start))
            continue;
        uint32_t id = (uint32_t)strtoul((char *)key + strlen(start), NULL, 10);
        g_array_append_val(ids, id);
    }
    return ERR_NONE;
}

static enum err_code read_quota(const struct native *native, const struct native_target *target,
                                struct native_quota *quota, struct err *err)
{
    TRY(read_report(native, target->subject, err));
    bool is_fileset = target->subject == QUOTA_RULE__SUBJECT__PROJECT;
    AUTO_FREE char *key = is_fileset ? xasprintf("fileset %s", target->name)
                                     : xasprintf("%s %u", kinds[target->subject].word, target->id);
    const struct native_quota *found = g_hash_table_lookup(native->cache, key);
    if (found)
        *quota = *found;
    else if (is_fileset)
        return err_set(err, ERR_INVALID, "%s has no %s", device_of(native), key);
    return ERR_NONE;
}

/* A hard limit alone is given as both, as is usual there. */
static enum err_code set(const struct native *native, const struct native_target *target,
                         const QuotaRule *limits, struct err *err)
{
    AUTO_ARENA struct arena arena = {0};
    const char *block = arena_printf(
        &arena, "%" PRIu64 "K:%" PRIu64 "K",
        (limits->soft_bytes ? limits->soft_bytes : limits->bytes) / 1024, limits->bytes / 1024);
    const char *files =
        arena_printf(&arena, "%" PRIu64 ":%" PRIu64,
                     limits->soft_files ? limits->soft_files : limits->files, limits->files);
    if (target->subject == QUOTA_RULE__SUBJECT__PROJECT)
        return tool_run(TOOL_WORDS("mmsetquota",
                                   arena_printf(&arena, "%s:%s", device_of(native), target->name),
                                   "--block", block, "--files", files),
                        NULL, err);
    return tool_run(TOOL_WORDS("mmsetquota", device_of(native),
                               arena_printf(&arena, "--%s", kinds[target->subject].word),
                               arena_printf(&arena, "%u", target->id), "--block", block, "--files",
                               files),
                    NULL, err);
}

static enum err_code set_grace(const struct native *native, QuotaRule__Subject subject,
                               int64_t grace_s, struct err *err)
{
    AUTO_FREE char *period = xasprintf("%" PRId64 "seconds", grace_s);
    return tool_run(TOOL_WORDS("mmsetquota", device_of(native), "--grace", kinds[subject].word,
                               "--block", period, "--files", period),
                    NULL, err);
}

const struct native_driver gpfs_driver = {
    .tool = "mmrepquota",
    .list = list,
    .set_grace = set_grace,
    .read = read_quota,
    .set = set,
};
