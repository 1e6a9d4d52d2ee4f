/* pages.h - what `drover audit` and `drover notices` share: their options, and reading page after
 * page of the archive.
 */
#ifndef FLEET_PAGES_H
#define FLEET_PAGES_H

#include "fleet/command.h"
#include "model/call.pb-c.h"

/* The first member of their settings. */
struct page_settings {
    struct common_settings common;
    const char *since;
    const char *until;
    const char *last;
    const char *below;
    const char *user;
    const char *action;
    const char *target;
    bool all;
    bool everyones;
};

/* clang-format off */
#define PAGE_TEXT(member) option_set_text, offsetof(struct page_settings, member)
#define PAGE_FLAG(member) NULL, option_set_flag, offsetof(struct page_settings, member)
#define PAGE_OPTIONS \
    {"since", 0, "TIME", PAGE_TEXT(since), "all from a date or time, or from so long ago, as 7d"}, \
    {"until", 0, "TIME", PAGE_TEXT(until), "only those before it"}, \
    {"last", 'n', "COUNT", PAGE_TEXT(last), "only so many of the latest; by default 50"}, \
    {"below", 0, "NUMBER", PAGE_TEXT(below), "only those with a lower number"}, \
    {"all", 'a', PAGE_FLAG(all), "from the beginning"}, \
    LISTING_OPTIONS
/* clang-format on */

/* Joins the pages, newest first, in the invocation's arena. */
MUST_USE enum err_code pages_read(const struct invocation *invocation, Call__BodyCase kind,
                                  ArchivePage *joined, struct err *err);

#endif
