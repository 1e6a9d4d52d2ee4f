/* software.h - the site's modules, or a container, around a job's script or a step's task. */
#ifndef MODEL_SOFTWARE_H
#define MODEL_SOFTWARE_H

#include "base/err.h"
#include "base/variables.h"
#include "model/node.pb-c.h"

struct software_wish {
    const Software *software; /* may be NULL */
    const char *stack;        /* empty for the default */
    const char *image;        /* empty for none */
    bool has_gpus;
    const char *program_folder;
    const ProtobufCBinaryData *script; /* the text of the program, if it is a job's script */
    bool interpreted;                  /* the first argument is its interpreter */
};

/* The empty name gives the default, which is NULL on a site with no stacks. */
MUST_USE enum err_code software_find_stack(const Software *software, const char *name,
                                           const SoftwareStack **stack, struct err *err);

/* For the user's own process, in its working directory. It may put other NULL-ended *arguments,
 * from the variables' arena, in place of those given. */
MUST_USE enum err_code software_wrap(const struct software_wish *wish, char ***arguments,
                                     struct variables *variables, struct err *err);

/* A new vector of `count` words and then the NULL-ended `rest`. */
char **software_prepend(struct arena *arena, char *const *first, size_t count, char *const *rest);

#endif
