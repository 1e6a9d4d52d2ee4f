#include "admin/store/archives.h"

#include <dirent.h>
#include <glib.h>

#include "base/alloc.h"
#include "store/bundle.h"

static enum err_code read_file(const char *path, transfer_fn *visit, void *context, struct err *err)
{
    AUTO_BUNDLE struct bundle bundle = BUNDLE_INIT;
    TRY(bundle_open(&bundle, path, BUNDLE_ARCHIVE, err));
    return bundle_read(&bundle, visit, context, err);
}

static int is_archive(const struct dirent *entry)
{
    return g_str_has_suffix(entry->d_name, BUNDLE_ARCHIVE_SUFFIX);
}

enum err_code archives_read(const char *path, transfer_fn *visit, void *context, struct err *err)
{
    if (!g_file_test(path, G_FILE_TEST_IS_DIR))
        return read_file(path, visit, context, err);
    AUTO_FREE struct dirent **entries = NULL;
    int count = scandir(path, &entries, is_archive, alphasort);
    if (count < 0)
        return err_sys(err, "cannot list %s", path);
    enum err_code code = count ? ERR_NONE : err_set(err, ERR_INVALID, "%s has no archives", path);
    for (int i = 0; i < count; i++) {
        AUTO_FREE char *file = xasprintf("%s/%s", path, entries[i]->d_name);
        free(entries[i]);
        if (!code)
            code = read_file(file, visit, context, err);
    }
    return code;
}
