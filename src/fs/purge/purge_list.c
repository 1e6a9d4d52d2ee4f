#include "fs/purge/purge_list.h"

#include <glib.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static bool is_name(const char *name)
{
    return *name && !strchr(name, '/') && strcmp(name, ".") != 0 && strcmp(name, "..") != 0;
}

bool purge_list_is_sound(const PurgeList *list)
{
    for (size_t i = 1; i < list->n_folders; i++)
        if (list->folders[i]->parent >= i || !is_name(list->folders[i]->name))
            return false;
    for (size_t i = 0; i < list->n_files; i++)
        if (list->files[i]->folder >= list->n_folders || !is_name(list->files[i]->name))
            return false;
    return list->n_folders > 0;
}

/* Appends "/a/b", from the top. */
static void add_folder_path(struct buf *out, const PurgeList *list, uint32_t folder)
{
    size_t length = 0;
    for (uint32_t at = folder; at; at = list->folders[at]->parent)
        length += 1 + strlen(list->folders[at]->name);
    char *end = buf_extend(out, length) + length;
    for (uint32_t at = folder; at; at = list->folders[at]->parent) {
        size_t size = strlen(list->folders[at]->name);
        end = memcpy(end - size, list->folders[at]->name, size);
        *--end = '/';
    }
}

char *purge_file_path(const char *top, const PurgeList *list, const PurgeFile *file)
{
    struct buf path = {0};
    buf_add_text(&path, top);
    add_folder_path(&path, list, file->folder);
    buf_add_char(&path, '/');
    buf_add_text(&path, file->name);
    return buf_take(&path);
}

int purge_list_open_folder(int top, const PurgeList *list, uint32_t folder)
{
    AUTO_BUF struct buf path = {0};
    add_folder_path(&path, list, folder);
    return facts_open_beneath(top, buf_text(&path) + (folder != 0));
}

bool purge_file_matches(const PurgeFile *file, uint32_t uid, const struct facts *facts)
{
    return facts->inode == file->inode && facts->mode == file->mode && facts->uid == uid &&
           facts->gid == file->gid && facts->bytes == file->bytes && !facts->is_mount &&
           facts->atime_ns == file->atime_ns && facts->mtime_ns == file->mtime_ns;
}

struct slot purge_file_slot(const PurgeFile *file)
{
    struct slot slot = {0};
    memset(slot.text, '_', sizeof slot.text - 1);
    char *at = stpcpy(slot.text, numeral_of(file->slot).text);
    *at++ = '.';
    for (const char *name = file->name; *name && *at; name++, at++)
        if (g_ascii_isalnum(*name) || *name == '.' || *name == '-')
            *at = *name;
    return slot;
}

struct numeral numeral_of(uint32_t number)
{
    struct numeral numeral;
    snprintf(numeral.text, sizeof numeral.text, "%" PRIu32, number);
    return numeral;
}
