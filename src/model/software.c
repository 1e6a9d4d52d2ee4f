#include "model/software.h"

#include "model/container.h"
#include "model/modules.h"

enum err_code software_wrap(const struct software_wish *wish, char ***arguments,
                            struct variables *variables, struct err *err)
{
    if (*wish->image)
        return container_wrap(wish, arguments, variables, err);
    return modules_wrap(wish, arguments, variables, err);
}

char **software_prepend(struct arena *arena, char *const *first, size_t count, char *const *rest)
{
    char **words = NULL;
    size_t length = 0;
    for (size_t i = 0; i < count; i++)
        ARENA_PUSH(arena, words, length, first[i]);
    for (; *rest; rest++)
        ARENA_PUSH(arena, words, length, *rest);
    ARENA_PUSH(arena, words, length, NULL);
    return words;
}
