/* syntax.h - libyaml's complaints, in words that say how to mend the file. */
#ifndef SITE_SYNTAX_H
#define SITE_SYNTAX_H

#include <yaml.h>

#include "base/err.h"

/* `parser` has failed on `text`. Fills `err`, and returns the line of the fault. */
size_t syntax_explain(const yaml_parser_t *parser, const char *text, size_t length,
                      struct err *err);

#endif
