#include "core/storage/staging_paths.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "core/jobs/jobs.h"
#include "core/storage/errands.h"
#include "core/storage/mounts.h"
#include "model/staging.h"

struct direction {
    Transfer **items;
    size_t count;
};

static struct direction direction_of(const Staging *staging, Errand__Kind kind)
{
    return kind == ERRAND__KIND__STAGE_IN ? (struct direction){staging->in, staging->n_in}
                                          : (struct direction){staging->out, staging->n_out};
}

struct resolver {
    const struct core *core;
    const Owner *owner;
    const Batch *batch;
    bool is_array;
    struct arena *arena;
};

static void add_literal(struct buf *out, const char *text)
{
    for (; *text; text++)
        buf_add(out, *text == '%' ? "%%" : text, *text == '%' ? 2 : 1);
}

static const char *value_of(const struct resolver *resolver, const char *name)
{
    const struct site *site = resolver->core->site;
    if (strcmp(name, "USER") == 0)
        return resolver->owner->user_name;
    if (strcmp(name, "HOME") == 0)
        return resolver->owner->home;
    if (strcmp(name, "PBS_O_WORKDIR") == 0 || strcmp(name, "SLURM_SUBMIT_DIR") == 0)
        return resolver->batch->submit_folder;
    for (size_t i = 0; i < site->filesystem_count; i++)
        if (strcmp(name, site->filesystems[i].record->variable) == 0)
            return mounts_folder_of(resolver->core, i, resolver->owner, resolver->arena);
    return NULL;
}

/* One that is not known would otherwise name a folder with a '$' in it. */
static enum err_code add_variable(const struct resolver *resolver, const char **cursor,
                                  struct buf *out, struct err *err)
{
    bool is_braced = (*cursor)[1] == '{';
    const char *name = *cursor + 1 + is_braced;
    size_t length = 0;
    while (isalnum((unsigned char)name[length]) || name[length] == '_')
        length++;
    const char *value = value_of(resolver, arena_strndup(resolver->arena, name, length));
    if (length == 0 || !value || (is_braced && name[length] != '}'))
        return err_set(err, ERR_INVALID,
                       "$%.*s is not known when files are staged; $HOME, $USER, the folder of "
                       "submission and the file systems' variables are",
                       (int)LESSER(length, 80), name);
    add_literal(out, value);
    *cursor = name + length + is_braced;
    return ERR_NONE;
}

static enum err_code add_symbol(const struct resolver *resolver, const char **cursor,
                                struct buf *out, struct err *err)
{
    char letter = (*cursor)[1];
    if (letter == 'a' && !resolver->is_array)
        return err_set(err, ERR_INVALID, "it names a task, and the job is not an array");
    bool is_symbol = letter && strchr("Aajxu%", letter);
    if (letter == 'u')
        add_literal(out, resolver->owner->user_name);
    else
        buf_add(out, is_symbol ? *cursor : "%%", 2);
    *cursor += 1 + is_symbol;
    return ERR_NONE;
}

/* A relative path is taken from `folder`, unless that is NULL. */
static enum err_code resolve(const struct resolver *resolver, const char *folder, char **path,
                             struct err *err)
{
    AUTO_BUF struct buf out = {0};
    const char *at = *path;
    if (folder && *at == '~' && (!at[1] || at[1] == '/')) {
        add_literal(&out, resolver->owner->home);
        at++;
    }
    while (*at) {
        if (*at == '%')
            TRY(add_symbol(resolver, &at, &out, err));
        else if (*at == '$' && (isupper((unsigned char)at[1]) || at[1] == '{'))
            TRY(add_variable(resolver, &at, &out, err));
        else
            buf_add_char(&out, *at++);
    }
    AUTO_BUF struct buf start = {0};
    if (folder && *buf_text(&out) != '/') {
        if (*folder != '/')
            return err_set(err, ERR_INVALID, "you have no home folder, so give a full path");
        add_literal(&start, folder);
        buf_add_char(&start, '/');
    }
    *path = arena_printf(resolver->arena, "%s%s", buf_text(&start), buf_text(&out));
    return ERR_NONE;
}

/* PBS's scripts name the host that they were submitted from. */
static bool is_own_host(const struct resolver *resolver, const char *name)
{
    const char *submit_host = resolver->batch->submit_host;
    size_t length = strlen(name);
    return strcmp(name, "localhost") == 0 || site_find_host(resolver->core->site, name) ||
           (text_starts_with(submit_host, name) && strchr(".", submit_host[length]));
}

static enum err_code admit(const struct resolver *resolver, Transfer *transfer, struct err *err)
{
    if (*transfer->remote)
        TRY(staging_check_remote(transfer->remote, err));
    if (*transfer->remote && is_own_host(resolver, transfer->remote))
        transfer->remote = "";
    TRY(resolve(resolver, resolver->batch->work_folder, &transfer->local, err));
    return resolve(resolver, *transfer->remote ? NULL : resolver->owner->home, &transfer->path,
                   err);
}

static enum err_code check_reach(const struct core *core, filesystem_set needs, struct err *err)
{
    AUTO_FREE struct bitmap *nodes = errands_nodes_for(core, needs);
    if (!bitmap_is_empty(nodes))
        return ERR_NONE;
    AUTO_BUF struct buf names = {0};
    for (size_t i = 0; i < core->site->filesystem_count; i++)
        if (needs & FILESYSTEM_BIT(i))
            buf_printf(&names, "%s%s", names.len ? " and " : "",
                       core->site->filesystems[i].record->name);
    return err_set(err, ERR_CANNOT_FIT, "no node that could copy its files reaches %.400s",
                   buf_text(&names));
}

enum err_code staging_paths_admit(const struct core *core, const Owner *owner, bool is_array,
                                  JobRequest *request, struct arena *arena, struct err *err)
{
    if (request->interactive)
        return err_set(err, ERR_UNSUPPORTED, "an interactive job cannot stage files");
    const struct resolver resolver = {core, owner, request->batch, is_array, arena};
    for (Errand__Kind kind = ERRAND__KIND__STAGE_IN; kind <= ERRAND__KIND__STAGE_OUT; kind++) {
        struct direction all = direction_of(request->staging, kind);
        if (all.count > STAGING_MOST_TRANSFERS)
            return err_set(err, ERR_TOO_BIG,
                           "its %s has %zu transfers, and the limit is %d; a folder counts as one",
                           errand_kind_name(kind), all.count, STAGING_MOST_TRANSFERS);
        for (size_t i = 0; i < all.count; i++)
            if (admit(&resolver, all.items[i], err))
                return err_prefix(err, "the %s of %.200s", errand_kind_name(kind),
                                  all.items[i]->local);
        if (check_reach(core, staging_paths_needs(core, owner, request->staging, kind), err))
            return err_prefix(err, "its %s", errand_kind_name(kind));
    }
    return ERR_NONE;
}

struct found {
    struct whereabouts *items;
    size_t count;
};

/* As much of it as is known before the job runs. */
static void find_end(const struct core *core, const char *path, bool is_cut, struct found *found,
                     struct arena *arena)
{
    AUTO_BUF struct buf known = {0};
    for (; *path && !strchr("*?[", *path) && (*path != '%' || path[1] == '%'); path++) {
        path += *path == '%';
        buf_add_char(&known, *path);
    }
    struct whereabouts where = job_paths_locate(core, buf_text(&known), arena);
    if (known.len == 0 || where.filesystem == SITE_NOT_FOUND)
        return;
    where.is_prefix = (*path || is_cut) && known.data[known.len - 1] != '/';
    ARENA_PUSH(arena, found->items, found->count, where);
}

static void find_ends(const struct core *core, struct direction all, bool only_local,
                      struct found *found, struct arena *arena)
{
    for (size_t i = 0; i < all.count; i++) {
        const Transfer *transfer = all.items[i];
        find_end(core, transfer->local, false, found, arena);
        find_end(core, transfer->real_local, strchr(transfer->local, '%') != NULL, found, arena);
        if (!only_local && !*transfer->remote)
            find_end(core, transfer->path, false, found, arena);
    }
}

size_t staging_paths_list(const struct core *core, const Staging *staging, bool only_local,
                          struct arena *arena, struct whereabouts **list)
{
    struct found found = {0};
    for (Errand__Kind kind = ERRAND__KIND__STAGE_IN; staging && kind <= ERRAND__KIND__STAGE_OUT;
         kind++)
        find_ends(core, direction_of(staging, kind), only_local, &found, arena);
    *list = found.items;
    return found.count;
}

filesystem_set staging_paths_needs(const struct core *core, const Owner *owner,
                                   const Staging *staging, Errand__Kind kind)
{
    AUTO_ARENA struct arena arena = {0};
    struct direction all = direction_of(staging, kind);
    struct found found = {0};
    find_ends(core, all, false, &found, &arena);
    /* rclone reads its remotes from there. */
    for (size_t i = 0; i < all.count; i++)
        if (*all.items[i]->remote)
            find_end(core, owner->home, false, &found, &arena);
    filesystem_set needs = 0;
    for (size_t i = 0; i < found.count; i++)
        needs |= FILESYSTEM_BIT(found.items[i].filesystem);
    return needs;
}

static bool varies(const char *path)
{
    for (const char *at = strchr(path, '%'); at && at[1]; at = strchr(at + 2, '%'))
        if (at[1] == 'a' || at[1] == 'j')
            return true;
    return false;
}

bool staging_paths_vary(const Staging *staging)
{
    for (size_t i = 0; i < staging->n_in; i++)
        if (varies(staging->in[i]->local) || varies(staging->in[i]->path))
            return true;
    return false;
}

static void add_end(struct buf *out, const struct job *job, const char *remote, const char *path)
{
    if (*remote)
        buf_printf(out, "%s:", remote);
    for (const char *at = path; *at; at++) {
        if (*at != '%' || !at[1])
            buf_add_char(out, *at);
        else if (*++at == 'A' || *at == 'j')
            buf_printf(out, "%" PRIu64, *at == 'A' ? job_serial(job) : job->record.id);
        else if (*at == 'a' && job->member)
            buf_printf(out, "%u", job->member->tasks.runs->first);
        else
            buf_add_text(out, *at == 'x' ? job_name(job) : "%");
    }
    buf_add_char(out, '\0');
}

void staging_paths_add_arguments(struct buf *arguments, const struct job *job, Errand__Kind kind)
{
    struct direction all = direction_of(job->record.request->staging, kind);
    for (size_t i = 0; i < all.count; i++) {
        if (kind == ERRAND__KIND__STAGE_OUT)
            add_end(arguments, job, "", all.items[i]->local);
        add_end(arguments, job, all.items[i]->remote, all.items[i]->path);
        if (kind == ERRAND__KIND__STAGE_IN)
            add_end(arguments, job, "", all.items[i]->local);
    }
}
