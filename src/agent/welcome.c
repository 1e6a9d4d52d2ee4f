#include "agent/welcome.h"

#include <glib.h>
#include <string.h>

#include "base/io.h"
#include "base/log.h"
#include "base/paths.h"
#include "model/limits.h"
#include "model/wire.h"

#define WELCOME_PATH PATHS_SPOOL "/welcome"

Welcome *welcome_load(void)
{
    AUTO_ARENA struct arena arena = {0};
    AUTO_BUF struct buf bytes = {0};
    struct err err;
    Welcome *welcome = NULL;
    if (io_read_file(WELCOME_PATH, LIMIT_FRAME_BYTES, &bytes, &err) == ERR_NONE)
        welcome = wire_unpack(&arena, &welcome__descriptor, buf_text(&bytes), bytes.len);
    return wire_clone(welcome ? welcome : wire_new(&arena, &welcome__descriptor));
}

void welcome_keep(Welcome **kept, const Welcome *welcome)
{
    AUTO_BUF struct buf before = {0};
    AUTO_BUF struct buf after = {0};
    wire_pack(&before, *kept);
    wire_pack(&after, welcome);
    if (before.len == after.len && memcmp(buf_text(&before), buf_text(&after), after.len) == 0)
        return;
    free(*kept);
    *kept = wire_clone(welcome);
    g_autoptr(GError) error = NULL;
    if (!g_file_set_contents_full(WELCOME_PATH, buf_text(&after), (gssize)after.len,
                                  G_FILE_SET_CONTENTS_CONSISTENT, 0600, &error))
        log_warning("cannot keep the site's settings: %s", error->message);
}
