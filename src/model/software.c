#include "model/software.h"

#include <string.h>

#include "base/buf.h"
#include "model/container.h"
#include "model/modules.h"

enum err_code software_find_stack(const Software *software, const char *name,
                                  const SoftwareStack **stack, struct err *err)
{
    size_t count = software ? software->n_stacks : 0;
    AUTO_BUF struct buf names = {0};
    *stack = NULL;
    for (size_t i = 0; i < count; i++) {
        if (!*name || strcmp(name, software->stacks[i]->name) == 0) {
            *stack = software->stacks[i];
            return ERR_NONE;
        }
        buf_printf(&names, "%s%s", i ? ", " : "", software->stacks[i]->name);
    }
    if (!*name)
        return ERR_NONE;
    return err_set(err, ERR_INVALID, "there is no software stack '%s': the site has %s", name,
                   count ? buf_text(&names) : "none");
}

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
