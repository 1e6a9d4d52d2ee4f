/* name_list.h - a short list in an arena, with each name once. It does not copy them. */
#ifndef CORE_JOBS_NAME_LIST_H
#define CORE_JOBS_NAME_LIST_H

#include "base/arena.h"
#include "base/strlist.h"

struct name_list {
    char **items;
    size_t count;
};

/* For a list that began zeroed. */
static inline void name_list_add(struct name_list *list, const char *name, struct arena *arena)
{
    if (!strings_contain(list->items, list->count, name))
        ARENA_PUSH(arena, list->items, list->count, (char *)name);
}

#endif
