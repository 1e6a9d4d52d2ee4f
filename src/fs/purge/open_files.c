#include "fs/purge/open_files.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/io.h"
#include "fs/root.h"

static void add_links(GHashTable *found, int proc, const char *pid, const char *kind)
{
    AUTO_FREE char *path = xasprintf("%s/%s", pid, kind);
    AUTO_CLOSE int folder = openat(proc, path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    AUTO_STRLIST struct strlist names = {0};
    if (folder < 0 || !facts_list(folder, SIZE_MAX, &names))
        return;
    for (size_t i = 0; i < names.count; i++) {
        char target[PATH_MAX];
        ssize_t length = readlinkat(folder, names.items[i], target, sizeof target - 1);
        target[GREATER(length, 0)] = '\0';
        const char *gates = strstr(target, "/" ROOT_OWN_FOLDER "/" ROOT_USERS_FOLDER "/");
        const char *batch = gates ? g_strrstr(gates, "/held.") : NULL;
        if (batch)
            g_hash_table_add(found, g_strdup(batch + 1));
    }
}

GHashTable *open_files_list(void)
{
    GHashTable *found = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    AUTO_CLOSE int proc = open("/proc", O_PATH | O_DIRECTORY | O_CLOEXEC);
    AUTO_STRLIST struct strlist names = {0};
    if (proc < 0 || !facts_list(proc, SIZE_MAX, &names))
        return found;
    for (size_t i = 0; i < names.count; i++)
        if (g_ascii_isdigit(*names.items[i])) {
            add_links(found, proc, names.items[i], "fd");
            add_links(found, proc, names.items[i], "map_files");
        }
    return found;
}
