#include "fs/purge/batch.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/clock.h"
#include "base/io.h"
#include "base/number.h"
#include "base/random.h"
#include "base/text.h"
#include "fs/purge/vault.h"
#include "fs/renames.h"
#include "model/wire.h"

#define TERMS "terms"
#define DRAFT "draft"
#define LIST_SUFFIX ".list"

enum {
    LARGEST_RECORD = 1 << 30
};

static const char *const prefixes[] = {[BATCH_DUE] = "due.", [BATCH_HELD] = "held."};

void batch_close(struct batch *batch)
{
    if (!batch->name)
        return;
    io_close(&batch->fd);
    io_close(&batch->vault);
    g_array_unref(batch->lists);
    free(batch->name);
    *batch = (struct batch){0};
}

static enum err_code fail(const struct batch *batch, const char *doing, const char *name,
                          struct err *err)
{
    return err_sys(err, "cannot %s %s/%s of uid %" PRIu32, doing, batch->name, name, batch->uid);
}

static enum err_code damaged(const struct batch *batch, const char *name, struct err *err)
{
    return err_set(err, ERR_DAMAGED, "%s/%s of uid %" PRIu32 " is damaged", batch->name, name,
                   batch->uid);
}

static XXH64_canonical_t checksum(const char *bytes, size_t length)
{
    XXH64_canonical_t sum;
    XXH64_canonicalFromHash(&sum, XXH3_64bits(bytes, length));
    return sum;
}

static enum err_code read_record(const struct batch *batch, const char *name,
                                 const ProtobufCMessageDescriptor *type, struct arena *arena,
                                 void **record, struct err *err)
{
    *record = NULL;
    AUTO_CLOSE int fd = openat(batch->fd, name, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0)
        return errno == ENOENT ? ERR_NONE : fail(batch, "read", name, err);
    AUTO_BUF struct buf bytes = {0};
    TRY(io_read_all(fd, name, LARGEST_RECORD, &bytes, err));
    if (bytes.len < sizeof(XXH64_canonical_t))
        return damaged(batch, name, err);
    size_t length = bytes.len - sizeof(XXH64_canonical_t);
    XXH64_canonical_t sum = checksum(bytes.data, length);
    if (memcmp(&sum, bytes.data + length, sizeof sum) == 0)
        *record = wire_unpack(arena, type, bytes.data, length);
    return *record ? ERR_NONE : damaged(batch, name, err);
}

static enum err_code write_record(const struct batch *batch, const char *name, const void *record,
                                  bool syncs, struct err *err)
{
    AUTO_BUF struct buf bytes = {0};
    wire_pack(&bytes, record);
    XXH64_canonical_t sum = checksum(bytes.data, bytes.len);
    buf_add(&bytes, &sum, sizeof sum);
    if (!renames_replace(batch->fd, DRAFT, name, &bytes, 0644, syncs))
        return fail(batch, "write", name, err);
    return ERR_NONE;
}

static void start(struct batch *batch, uint32_t uid, const char *name)
{
    *batch = (struct batch){
        .name = xstrdup(name),
        .kind = text_starts_with(name, prefixes[BATCH_HELD]) ? BATCH_HELD : BATCH_DUE,
        .uid = uid,
        .vault = -1,
        .fd = -1,
        .lists = g_array_new(false, false, sizeof(uint32_t)),
    };
}

enum err_code batch_make(const struct root *root, uint32_t uid, enum batch_kind kind,
                         struct batch *batch, struct err *err)
{
    AUTO_CLOSE int vault = -1;
    TRY(vault_make(root, uid, &vault, err));
    char name[64];
    int64_t made_ms = clock_wall_ms();
    int result = 0;
    do {
        snprintf(name, sizeof name, "%s%" PRId64, prefixes[kind], made_ms++);
        result = mkdirat(vault, name, 0755);
    } while (result < 0 && errno == EEXIST);
    if (result < 0)
        return err_sys(err, "cannot make %s of uid %" PRIu32, name, uid);
    start(batch, uid, name);
    batch->vault = io_take(&vault);
    struct facts facts;
    batch->fd = facts_open_folder(batch->vault, name, &facts);
    if (batch->fd < 0 || (kind == BATCH_HELD && fsync(batch->vault) < 0))
        return fail(batch, "make", "", err);
    return ERR_NONE;
}

static int by_version(const void *a, const void *b)
{
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

static bool list_in_order(int folder, struct strlist *names)
{
    if (!facts_list(folder, SIZE_MAX, names))
        return false;
    if (names->count > 0)
        qsort(names->items, names->count, sizeof *names->items, by_version);
    return true;
}

static bool is_list(const char *name, uint32_t *number)
{
    uint64_t found = 0;
    bool is = number_scan(&name, &found) && strcmp(name, LIST_SUFFIX) == 0;
    *number = (uint32_t)found;
    return is;
}

enum err_code batch_open(const struct root *root, uint32_t uid, const char *name,
                         struct batch *batch, struct err *err)
{
    start(batch, uid, name);
    TRY(vault_open(root, uid, &batch->vault, err));
    struct facts facts;
    batch->fd = facts_open_folder(batch->vault, name, &facts);
    AUTO_STRLIST struct strlist names = {0};
    if (batch->fd < 0 || !list_in_order(batch->fd, &names))
        return errno == ENOENT ? ERR_NONE : fail(batch, "open", "", err);
    uint32_t number = 0;
    for (size_t i = 0; i < names.count; i++)
        if (is_list(names.items[i], &number))
            g_array_append_val(batch->lists, number);

    /* Damaged terms count as none, so that the owner is told again and the time starts afresh. */
    AUTO_ARENA struct arena arena = {0};
    void *record = NULL;
    enum err_code code = read_record(batch, TERMS, &purge_terms__descriptor, &arena, &record, err);
    const PurgeTerms *terms = record;
    if (terms) {
        batch->has_terms = true;
        batch->told_ms = terms->told_ms;
        batch->until_ms = terms->until_ms;
    }
    return code == ERR_DAMAGED ? ERR_NONE : code;
}

enum err_code batch_list_names(const struct root *root, uint32_t uid, enum batch_kind kind,
                               struct strlist *names, struct err *err)
{
    AUTO_CLOSE int vault = -1;
    TRY(vault_open(root, uid, &vault, err));
    AUTO_STRLIST struct strlist all = {0};
    if (vault >= 0 && !list_in_order(vault, &all))
        return err_sys(err, "cannot list the vault of uid %" PRIu32, uid);
    for (size_t i = all.count; i-- > 0;)
        if (text_starts_with(all.items[i], prefixes[kind]))
            strlist_add(names, all.items[i]);
    return ERR_NONE;
}

static char *list_name(uint32_t number)
{
    return xasprintf("%" PRIu32 LIST_SUFFIX, number);
}

enum err_code batch_read_list(const struct batch *batch, uint32_t number, struct arena *arena,
                              PurgeList **list, struct err *err)
{
    AUTO_FREE char *name = list_name(number);
    void *record = NULL;
    TRY(read_record(batch, name, &purge_list__descriptor, arena, &record, err));
    if (record && !purge_list_is_sound(record))
        return damaged(batch, name, err);
    *list = record;
    return ERR_NONE;
}

enum err_code batch_write_list(struct batch *batch, uint32_t number, const PurgeList *list,
                               struct err *err)
{
    AUTO_FREE char *name = list_name(number);
    TRY(write_record(batch, name, list, batch->kind == BATCH_HELD, err));
    unsigned count = batch->lists->len;
    if (count == 0 || number > g_array_index(batch->lists, uint32_t, count - 1))
        g_array_append_val(batch->lists, number);
    return ERR_NONE;
}

enum err_code batch_write_terms(struct batch *batch, int64_t told_ms, int64_t until_ms,
                                struct err *err)
{
    PurgeTerms terms = PURGE_TERMS__INIT;
    terms.told_ms = batch->told_ms = told_ms;
    terms.until_ms = batch->until_ms = until_ms;
    TRY(write_record(batch, TERMS, &terms, true, err));
    batch->has_terms = true;
    return ERR_NONE;
}

int batch_make_slots(const struct batch *batch, uint32_t number)
{
    return vault_make_private_folder(batch->fd, numeral_of(number).text, batch->uid);
}

int batch_open_slots(const struct batch *batch, uint32_t number)
{
    struct facts facts;
    return facts_open_folder(batch->fd, numeral_of(number).text, &facts);
}

enum err_code batch_remove_list(const struct batch *batch, uint32_t number, struct err *err)
{
    struct numeral slots = numeral_of(number);
    if (unlinkat(batch->fd, slots.text, AT_REMOVEDIR) < 0 && errno != ENOENT)
        return fail(batch, "remove", slots.text, err);
    AUTO_FREE char *name = list_name(number);
    if (unlinkat(batch->fd, name, 0) < 0 && errno != ENOENT)
        return fail(batch, "remove", name, err);
    return ERR_NONE;
}

enum err_code batch_clear_list(const struct batch *batch, uint32_t number, struct err *err)
{
    struct numeral slots = numeral_of(number);
    uint32_t unguessed = 0;
    random_fill(&unguessed, sizeof unguessed);
    AUTO_FREE char *in_gate = xasprintf("../left.%08" PRIx32, unguessed);
    if (unlinkat(batch->fd, slots.text, AT_REMOVEDIR) < 0 && errno != ENOENT &&
        renameat(batch->fd, slots.text, batch->vault, in_gate) < 0)
        return fail(batch, "clear", slots.text, err);
    return batch_remove_list(batch, number, err);
}

void batch_remove_if_empty(const struct batch *batch)
{
    AUTO_STRLIST struct strlist names = {0};
    if (!facts_list(batch->fd, SIZE_MAX, &names))
        return;
    uint32_t number = 0;
    for (size_t i = 0; i < names.count; i++)
        if (is_list(names.items[i], &number))
            return;
    /* The folders are slots that were made just before a crash, and go only if they are empty. */
    for (size_t i = 0; i < names.count; i++)
        unlinkat(batch->fd, names.items[i], g_ascii_isdigit(*names.items[i]) ? AT_REMOVEDIR : 0);
    unlinkat(batch->vault, batch->name, AT_REMOVEDIR);
}
