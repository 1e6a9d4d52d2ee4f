/* keywords.h - the words of scontrol, sacctmgr and sreport, which may be typed in any case and cut
 * short. */
#ifndef DIALECT_SLURM_KEYWORDS_H
#define DIALECT_SLURM_KEYWORDS_H

#include <stdbool.h>
#include <stddef.h>

struct slurm_keyword {
    const char *name;
    size_t shortest; /* the fewest letters that stand for it */
};

/* Whether `word` is the keyword, alone or as the key of "Key=value" or "Key+=value". */
bool slurm_keyword_matches(struct slurm_keyword keyword, const char *word);

/* The same, for a keyword that is in no table. */
bool slurm_word_is(const char *word, const char *name, size_t shortest);

/* What follows the first '=' in `word`; NULL if it has none. */
const char *slurm_keyword_value(const char *word);

/* The same if the word is "Key=value" for this key; else NULL. */
const char *slurm_keyword_value_for(const char *word, const char *key, size_t shortest);

/* The first row that matches, or NULL. Each row starts with its slurm_keyword. */
const void *slurm_keyword_find(const void *rows, size_t count, size_t row_size, const char *word);

#define SLURM_KEYWORD_FIND(rows, word) \
    slurm_keyword_find(rows, sizeof(rows) / sizeof((rows)[0]), sizeof((rows)[0]), word)

#endif
