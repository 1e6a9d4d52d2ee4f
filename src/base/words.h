/* words.h - the words of a directive line in a job script.
 *
 * Blanks separate words, quotes and backslashes protect characters, and '#' starts a comment.
 * Nothing is expanded. Text pasted from a web page or word processor is read as it looks:
 * no-break spaces are blanks, curly quotes are quotes, and an option's dashes are hyphens.
 */
#ifndef BASE_WORDS_H
#define BASE_WORDS_H

#include <stdbool.h>
#include <stddef.h>

#include "base/arena.h"
#include "base/err.h"

/* Where a dialect reads a line otherwise. */
struct word_rules {
    bool hash_in_words; /* '#' starts a comment only at the start of a word */
    bool single_dashes; /* a typographic dash is one hyphen, even before a long name */
};

/* They live in the arena that they were split into. A zeroed list is empty. */
struct words {
    char **items;
    size_t count;
    bool typographic; /* some dash or quote was read as its plain twin */
    struct word_rules rules;
};

/* Appends the words of `line`, which has no LF. */
MUST_USE enum err_code words_split(const char *line, struct arena *arena, struct words *words,
                                   struct err *err);

/* The bytes of blanks that `text` starts with. An LF is not one. */
size_t words_blank_length(const char *text);

/* Whether it starts with a hyphen, or with what looks like one. */
bool words_starts_with_dash(const char *text);

/* For messages: "a curly quote", say, if `text` has such a look-alike; else NULL. */
const char *words_find_look_alike(const char *text);

#endif
