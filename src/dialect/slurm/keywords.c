#include "dialect/slurm/keywords.h"

#include <string.h>
#include <strings.h>

bool slurm_keyword_matches(struct slurm_keyword keyword, const char *word)
{
    size_t length = strcspn(word, "=");
    if (word[length] && length > 0 && strchr("+-", word[length - 1]))
        length--;
    return length >= keyword.shortest && strncasecmp(word, keyword.name, length) == 0;
}

bool slurm_word_is(const char *word, const char *name, size_t shortest)
{
    return slurm_keyword_matches((struct slurm_keyword){name, shortest}, word);
}

const char *slurm_keyword_value(const char *word)
{
    const char *equals = strchr(word, '=');
    return equals ? equals + 1 : NULL;
}

const char *slurm_keyword_value_for(const char *word, const char *key, size_t shortest)
{
    return slurm_word_is(word, key, shortest) ? slurm_keyword_value(word) : NULL;
}

const void *slurm_keyword_find(const void *rows, size_t count, size_t row_size, const char *word)
{
    for (size_t i = 0; i < count; i++) {
        const struct slurm_keyword *row = (const void *)((const char *)rows + i * row_size);
        if (slurm_keyword_matches(*row, word))
            return row;
    }
    return NULL;
}
