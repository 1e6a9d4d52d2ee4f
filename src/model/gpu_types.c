#include "model/gpu_types.h"

#include <ctype.h>
#include <string.h>

#include "base/strlist.h"

#define SLICE_MARK "mig"

enum {
    LONGEST_MODEL = 96
};

static struct strlist words_of(const char *text)
{
    AUTO_FREE char *plain = xstrndup(text, LONGEST_MODEL);
    for (char *at = plain; *at; at++)
        *at = (char)(isalnum((unsigned char)*at) || strchr(".+", *at) ? tolower(*at) : ' ');
    struct strlist words = {0};
    strlist_split(&words, plain, " ");
    return words;
}

/* As "1g.5gb"; NULL for a whole GPU. */
static const char *slice_size(const struct strlist *words)
{
    bool sliced = words->count > 1 && strcmp(words->items[words->count - 2], SLICE_MARK) == 0;
    return sliced ? words->items[words->count - 1] : NULL;
}

/* The words from the brand to the first that has a digit. */
char *gpu_type_of_model(const char *model, struct arena *arena)
{
    static char *const brands[] = {"nvidia", "tesla", "geforce", "quadro"};
    AUTO_STRLIST struct strlist words = words_of(model);
    AUTO_BUF struct buf type = {0};
    const char *size = slice_size(&words);
    for (size_t i = 0; i < words.count - (size ? 2 : 0); i++) {
        if (strings_contain(brands, COUNT_OF(brands), words.items[i]))
            continue;
        buf_printf(&type, "%s%s", type.len ? "_" : "", words.items[i]);
        if (strpbrk(words.items[i], "0123456789") && type.data[strspn(type.data, "0123456789")])
            break;
    }
    if (size)
        buf_printf(&type, "%s%s", type.len ? "_" : "", size);
    return arena_strdup(arena, type.len ? type.data : "nvidia");
}

bool gpu_type_fits(const char *type, const char *model)
{
    AUTO_STRLIST struct strlist wanted = words_of(type);
    AUTO_STRLIST struct strlist words = words_of(model);
    for (size_t i = 0; i < wanted.count; i++)
        if (!strings_contain(words.items, words.count, wanted.items[i]))
            return false;
    const char *size = slice_size(&words);
    return !size || !*type || strings_contain(wanted.items, wanted.count, size);
}

static bool is_same(const Gpu *declared, const Gpu *found)
{
    if (declared->n_device_files == 0)
        return gpu_type_fits(declared->type, found->model);
    return found->n_device_files > 0 &&
           strcmp(declared->device_files[0], found->device_files[found->n_device_files - 1]) == 0;
}

const Gpu **gpu_types_match(const Hardware *declared, const Hardware *found, struct arena *arena)
{
    const Gpu **matches = arena_alloc(arena, (declared->n_gpus + 1) * sizeof(Gpu *));
    bool *taken = arena_alloc(arena, found->n_gpus + 1);
    size_t longest = 0;
    for (size_t d = 0; d < declared->n_gpus; d++)
        longest = GREATER(longest, strlen(declared->gpus[d]->type));

    /* Longer types choose first, so that "a100" does not take what "a100_80gb" needs. */
    for (size_t length = longest + 1; length-- > 0;) {
        for (size_t d = 0; d < declared->n_gpus; d++) {
            bool due = strlen(declared->gpus[d]->type) == length;
            for (size_t f = 0; due && !matches[d] && f < found->n_gpus; f++) {
                if (!taken[f] && is_same(declared->gpus[d], found->gpus[f])) {
                    matches[d] = found->gpus[f];
                    taken[f] = true;
                }
            }
        }
    }
    return matches;
}
