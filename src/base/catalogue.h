/* catalogue.h - a command's tables, as lines for scripts/compatibility to read.
 *
 * With $DROVER_CATALOGUE set, --help prints these in place of its usual rows. A line has, with tabs
 * between: its section, its support, its spellings, its variables and its help.
 */
#ifndef BASE_CATALOGUE_H
#define BASE_CATALOGUE_H

#include "base/options.h"

bool catalogue_is_wanted(void);

/* `help` may be NULL. */
void catalogue_add(const char *section, const char *name, enum option_support support,
                   const char *help);

/* `dashes` go before each long name. */
void catalogue_add_options(const struct option_table *table, const char *dashes);

#endif
