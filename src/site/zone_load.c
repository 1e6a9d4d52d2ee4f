/* zone_load.c - reading a time zone of calendar.h from the system's database. */
#include <string.h>

#include "base/strlist.h"
#include "base/text.h"
#include "site/calendar.h"

/* Its lines are "Z NAME ..." for a zone, and "L TARGET NAME" for another name of one. */
static void list_zones(struct strlist *names)
{
    const char *folder = g_getenv("TZDIR");
    g_autofree char *path =
        g_build_filename(folder ? folder : "/usr/share/zoneinfo", "tzdata.zi", NULL);
    g_autofree char *text = NULL;
    AUTO_STRLIST struct strlist lines = {0};
    if (g_file_get_contents(path, &text, NULL, NULL))
        strlist_split(&lines, text, "\n");
    for (size_t i = 0; i < lines.count; i++) {
        AUTO_STRLIST struct strlist words = {0};
        strlist_split(&words, lines.items[i], " ");
        if (words.count >= 3 && strchr("ZL", *words.items[0]))
            strlist_add(names, words.items[*words.items[0] == 'Z' ? 1 : 2]);
    }
}

static enum err_code refuse(const char *name, struct err *err)
{
    AUTO_STRLIST struct strlist names = {0};
    list_zones(&names);
    struct spelling spelling = {.typed = name};
    const char *by_city = NULL;
    for (size_t i = 0; i < names.count; i++) {
        const char *city = strrchr(names.items[i], '/');
        if (city && strcasecmp(city + 1, name) == 0)
            by_city = names.items[i];
        spelling_offer(&spelling, names.items[i]);
    }
    if (by_city || spelling_is_close(&spelling))
        return err_set(err, ERR_INVALID, "there is no time zone '%.60s'; did you mean '%s'?", name,
                       by_city ? by_city : spelling.nearest);
    return err_set(err, ERR_INVALID, "there is no time zone '%.60s'; %s", name,
                   names.count ? "give a name such as America/New_York or UTC"
                               : "the time zone database (tzdata) is not installed");
}

enum err_code zone_load(const char *name, GTimeZone **zone, struct err *err)
{
    /* GLib would also take a path, a fixed offset, or a rule such as UTC+2, whose sign misleads. */
    bool is_name = g_ascii_isupper(*name) && !strchr(name, '.') &&
                   (strchr(name, '/') || !strpbrk(name, G_CSET_DIGITS));
    *zone = is_name ? g_time_zone_new_identifier(name) : NULL;
    return *zone ? ERR_NONE : refuse(name, err);
}
