#include "model/app.h"

#include <string.h>

#include "base/text.h"

static const struct {
    const char *name;
    const char *mark;
} kinds[APP_KIND_COUNT] = {
    [APP_WEB] = {"web", "web-app:"},
    [APP_DESKTOP] = {"desktop", "desktop-app:"},
};

const char *app_kind_name(enum app_kind kind)
{
    return kinds[kind].name;
}

bool app_kind_parse(const char *name, enum app_kind *kind)
{
    for (*kind = 0; *kind < APP_KIND_COUNT; (*kind)++)
        if (strcasecmp(name, kinds[*kind].name) == 0)
            return true;
    return false;
}

char *app_mark_format(struct app_mark mark, struct arena *arena)
{
    return arena_printf(arena, "%s%s", kinds[mark.kind].mark, mark.name);
}

bool app_mark_read(const Job *job, struct app_mark *mark)
{
    for (enum app_kind kind = 0; kind < APP_KIND_COUNT; kind++) {
        if (text_starts_with(job->request->extra, kinds[kind].mark)) {
            *mark = (struct app_mark){kind, job->request->extra + strlen(kinds[kind].mark)};
            return true;
        }
    }
    return false;
}
