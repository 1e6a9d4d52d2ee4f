/* stacks.c - choosing a software stack. The core calls it, so it is kept from the code that
 * looks at files. */
#include <string.h>

#include "base/buf.h"
#include "model/software.h"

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
