#include "sched/demand/reach.h"

#include "base/text.h"

static enum err_code refuse_unknown(const struct site *site, const char *name, struct err *err)
{
    struct spelling spelling = {.typed = name};
    for (size_t i = 0; i < site->filesystem_count; i++)
        spelling_offer(&spelling, site->filesystems[i].record->name);
    if (!spelling.nearest)
        return err_set(err, ERR_CANNOT_FIT,
                       "there is no file system '%.100s'; this site declares none", name);
    return err_set(err, ERR_CANNOT_FIT,
                   "there is no file system '%.100s'; the nearest name is '%s', and 'drover fs "
                   "list' shows them all",
                   name, spelling.nearest);
}

enum err_code reach_find_needed(const struct site *site, const Resources *resources,
                                filesystem_set *needed, struct err *err)
{
    *needed = 0;
    for (size_t i = 0; i < resources->n_used_filesystems; i++) {
        size_t position = site_find_filesystem(site, resources->used_filesystems[i]);
        if (position != SITE_NOT_FOUND)
            *needed |= FILESYSTEM_BIT(position);
    }
    for (size_t i = 0; i < resources->n_filesystems; i++) {
        size_t position = site_find_filesystem(site, resources->filesystems[i]);
        if (position == SITE_NOT_FOUND)
            return refuse_unknown(site, resources->filesystems[i], err);
        *needed |= FILESYSTEM_BIT(position);
    }
    return ERR_NONE;
}

void reach_narrow(const struct site *site, filesystem_set needed, struct bitmap *nodes)
{
    for (size_t i = 0; i < site->filesystem_count; i++)
        if (needed & FILESYSTEM_BIT(i))
            bitmap_keep(nodes, site->filesystems[i].nodes);
}
