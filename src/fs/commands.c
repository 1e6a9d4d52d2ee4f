#include "fs/commands.h"

#include "base/number.h"
#include "fs/show.h"
#include "fs/workers.h"

void command_warn_of_path(const char *what, const char *path, const char *why)
{
    AUTO_BUF struct buf shown = {0};
    show_path(&shown, path);
    say_warning("%s %s: %s", what, buf_text(&shown), why);
}

enum err_code command_set_threads(void *settings, const struct option_spec *option,
                                  const char *value, struct err *err)
{
    int64_t threads = 0;
    if (number_parse(value, 1, WORKERS_LIMIT, &threads, err))
        return err_prefix(err, "--%s", option->name);
    *(unsigned *)option_member(settings, option) = (unsigned)threads;
    return ERR_NONE;
}
