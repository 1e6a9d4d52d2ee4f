#include "fs/purge/holdings.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/io.h"
#include "fs/purge/vault.h"
#include "net/people.h"

/* What is left of the query's path after a name: "" if it is within it, NULL if it is elsewhere. */
static const char *follow(const char *rest, const char *name)
{
    if (!rest || !*rest)
        return rest;
    size_t length = strlen(name);
    bool matches = strncmp(rest + 1, name, length) == 0 && strchr("/", rest[1 + length]);
    return matches ? rest + 1 + length : NULL;
}

struct last_folder {
    uint32_t place;
    int fd;
    int error;
};

/* One that its owner cannot reach to look at is still due. */
static bool is_still_due(const struct root *root, const struct holding *holding,
                         struct last_folder *folder)
{
    const PurgeFile *file = holding->file;
    if (folder->place != file->folder) {
        io_close(&folder->fd);
        folder->fd = purge_list_open_folder(root->fd, holding->list, file->folder);
        folder->error = errno;
        folder->place = file->folder;
    }
    struct facts facts;
    if (folder->fd < 0 || !facts_read(folder->fd, file->name, &facts))
        return !facts_is_gone(folder->fd < 0 ? folder->error : errno);
    return purge_file_matches(file, holding->batch->uid, &facts) &&
           facts.ctime_ns == file->ctime_ns;
}

static enum err_code search_list(const struct holdings_query *query, const struct batch *batch,
                                 uint32_t number, struct err *err)
{
    AUTO_ARENA struct arena arena = {0};
    PurgeList *list = NULL;
    TRY(batch_read_list(batch, number, &arena, &list, err));
    AUTO_CLOSE int slots = list && batch->kind == BATCH_HELD ? batch_open_slots(batch, number) : -1;
    if (!list || (batch->kind == BATCH_HELD && slots < 0))
        return !list || errno == ENOENT ? ERR_NONE : err_sys(err, "cannot open the quarantine");
    const char **rests = arena_alloc(&arena, list->n_folders * sizeof *rests);
    rests[0] = query->below;
    for (size_t i = 1; i < list->n_folders; i++)
        rests[i] = follow(rests[list->folders[i]->parent], list->folders[i]->name);

    struct last_folder folder = {UINT32_MAX, -1};
    enum err_code code = ERR_NONE;
    for (size_t i = 0; i < list->n_files; i++) {
        struct holding holding = {batch, list, list->files[i], slots};
        const char *rest = follow(rests[holding.file->folder], holding.file->name);
        if (!rest || *rest)
            continue;
        if (batch->kind == BATCH_DUE
                ? is_still_due(query->root, &holding, &folder)
                : facts_read(slots, purge_file_slot(holding.file).text, &holding.facts))
            query->found(query->context, &holding);
        else if (batch->kind == BATCH_HELD && errno != ENOENT)
            code = err_sys(err, "cannot look into the quarantine");
    }
    io_close(&folder.fd);
    if (query->end_list)
        query->end_list(query->context);
    return code;
}

static enum err_code search_user(const struct holdings_query *query, uint32_t uid, struct err *err)
{
    AUTO_STRLIST struct strlist names = {0};
    TRY(batch_list_names(query->root, uid, query->kind, &names, err));
    enum err_code code = ERR_NONE;
    for (size_t i = 0; i < names.count; i++) {
        AUTO_BATCH struct batch batch = {0};
        struct err trouble;
        if (batch_open(query->root, uid, names.items[i], &batch, &trouble))
            code = (*err = trouble).code;
        else if (batch.has_terms || batch.kind == BATCH_HELD)
            for (unsigned n = 0; n < batch.lists->len; n++)
                if (search_list(query, &batch, g_array_index(batch.lists, uint32_t, n), &trouble))
                    code = (*err = trouble).code;
    }
    return code;
}

enum err_code holdings_each(const struct holdings_query *query, struct err *err)
{
    if (query->uid != HOLDINGS_EVERYONE)
        return search_user(query, query->uid, err);
    g_autoptr(GArray) owners = NULL;
    TRY(vault_list_owners(query->root, &owners, err));
    enum err_code code = ERR_NONE;
    struct err trouble;
    for (unsigned i = 0; i < owners->len; i++)
        if (search_user(query, g_array_index(owners, uint32_t, i), &trouble))
            code = (*err = trouble).code;
    return code;
}

enum err_code holdings_choose_user(const char *name, uint32_t *uid, struct err *err)
{
    *uid = geteuid() == 0 ? HOLDINGS_EVERYONE : geteuid();
    if (name)
        TRY(people_parse_user(name, uid, err));
    if (geteuid() != 0 && *uid != geteuid())
        return err_set(err, ERR_DENIED, "only root may see another user's files");
    return ERR_NONE;
}
