#include "site/pool_options.h"

#include <string.h>

#include "base/duration.h"
#include "base/number.h"
#include "base/text.h"
#include "site/limits.h"

enum meaning {
    TIME,
    NODES,
    SIZE,
    REFUSED,
};

static const struct known {
    const char *name;
    char letter;
    enum meaning meaning;
} known_options[] = {
    {"time", 't', TIME},        {"nodes", 'N', NODES},        {"cpus-per-task", 'c', SIZE},
    {"ntasks", 'n', SIZE},      {"gpus", 'G', SIZE},          {"oversubscribe", 's', SIZE},
    {"exclusive", 0, SIZE},     {"ntasks-per-node", 0, SIZE}, {"mincpus", 0, SIZE},
    {"mem", 0, SIZE},           {"mem-per-cpu", 0, SIZE},     {"mem-per-gpu", 0, SIZE},
    {"gres", 0, SIZE},          {"gpus-per-node", 0, SIZE},   {"gpus-per-task", 0, SIZE},
    {"cpus-per-gpu", 0, SIZE},  {"array", 'a', REFUSED},      {"job-name", 'J', REFUSED},
    {"output", 'o', REFUSED},   {"error", 'e', REFUSED},      {"chdir", 'D', REFUSED},
    {"clusters", 'M', REFUSED}, {"wait", 'W', REFUSED},       {"quiet", 'Q', REFUSED},
    {"wrap", 0, REFUSED},       {"deadline", 0, REFUSED},     {"requeue", 0, REFUSED},
    {"export", 0, REFUSED},     {"export-file", 0, REFUSED},  {"test-only", 0, REFUSED},
};

/* *value is what follows in the same word; NULL if nothing does. */
static const struct known *find_known(const char *word, const char **value)
{
    bool is_long = text_starts_with(word, "--");
    size_t length = is_long ? strcspn(word + 2, "=") : 0;
    for (size_t i = 0; *word == '-' && i < COUNT_OF(known_options); i++) {
        const struct known *known = &known_options[i];
        if (is_long && strlen(known->name) == length && !strncmp(word + 2, known->name, length)) {
            *value = word[2 + length] ? word + 3 + length : NULL;
            return known;
        }
        if (known->letter && word[1] == known->letter) {
            *value = word[2] ? word + 2 : NULL;
            return known;
        }
    }
    return NULL;
}

static enum err_code take(const struct known *known, const char *value, struct pool_options *found,
                          struct err *err)
{
    int64_t nodes = 0;
    switch (known->meaning) {
    case TIME:
        return duration_parse_clock(value, &found->time_s, err);
    case NODES:
        TRY(number_parse(value, 1, SITE_MOST_NODES, &nodes, err));
        found->nodes = (uint32_t)nodes;
        return ERR_NONE;
    case SIZE:
        found->gives_size = true;
        return ERR_NONE;
    default:
        return err_set(err, ERR_UNSUPPORTED,
                       "a pool cannot have it, since Drover submits and follows each allocation");
    }
}

enum err_code pool_options_read(char *const *words, size_t count, struct pool_options *found,
                                struct err *err)
{
    *found = (struct pool_options){.nodes = 1};
    for (size_t i = 0; i < count; i++) {
        bool may_be_value = i > 0 && *words[i - 1] == '-' && !strchr(words[i - 1], '=');
        if (*words[i] != '-' && !may_be_value)
            return err_set(err, ERR_INVALID, "'%.60s' is neither an option nor the value of one",
                           words[i]);
        const char *value = NULL;
        const struct known *known = find_known(words[i], &value);
        if (!value)
            value = i + 1 < count ? words[i + 1] : "";
        if (known && take(known, value, found, err))
            return err_prefix(err, "--%s", known->name);
    }
    return ERR_NONE;
}
