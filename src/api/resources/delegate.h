/* delegate.h - serving a route by running the command that does the same. */
#ifndef API_RESOURCES_DELEGATE_H
#define API_RESOURCES_DELEGATE_H

#include "api/handler.h"
#include "base/buf.h"

/* The detail of a handler below. */
struct delegate {
    /* A command line in which {NAME} stands for the request's argument. Its word is left out if the
     * argument is absent or false; a true one adds nothing to it; a list has commas, but with
     * {NAME...} the word is repeated for each item. An argument can start a word only after "--",
     * so none is ever read as an option. */
    const char *line;
    const char *input; /* the argument that is its standard input; may be NULL */
};

#define DELEGATE(...) (&(const struct delegate){__VA_ARGS__})

/* The command prints a JSON array of objects, of which the answer is a page. */
api_fn delegate_list;

/* Likewise, but it takes --last and --below, and prints the oldest first. */
api_fn delegate_archive;

/* It prints the answer itself. */
api_fn delegate_object;

/* It prints CSV. */
api_fn delegate_csv;

/* The answer is Done, with the status 200 or 201. */
api_fn delegate_change;
api_fn delegate_creation;

#endif
