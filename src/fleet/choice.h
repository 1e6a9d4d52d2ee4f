/* choice.h - an option's value that is one of a few words. */
#ifndef FLEET_CHOICE_H
#define FLEET_CHOICE_H

#include "base/err.h"

/* A table of them ends with a row that has no name. */
struct choice {
    const char *name;
    int value;
};

/* Case does not matter. `option` is for the message, which lists the words. */
MUST_USE enum err_code choice_read(const struct choice *choices, const char *option,
                                   const char *word, int *value, struct err *err);

/* NULL if none has the value. */
const char *choice_name(const struct choice *choices, int value);

#endif
