#include "dialect/slurm/placing.h"

#include <ctype.h>
#include <string.h>

#include "base/number.h"
#include "base/strlist.h"
#include "model/limits.h"
#include "model/wire.h"

enum {
    HIGHEST_NUMBER = 8191,
    MOST_MEMBERS = 1 << 20, /* of all the sets of a list */
    BITS_IN_DIGIT = 4,
};

enum argument {
    NO_ARGUMENT,
    A_COUNT,
    A_MAP,
    A_MASK,
};

struct keyword {
    const char *name;
    int meaning;
    enum argument argument;
};

enum {
    BE_QUIET = -1,
    BE_VERBOSE = -2,
    ONLY_PREFER = -3,
};

/* What every kind of binding is read into. */
struct binding {
    struct arena *arena;
    int kind;
    bool verbose;
    bool only_prefers;
    uint32_t count;
    NumberSet **sets;
    size_t set_count;
    size_t member_count;
};

static const struct keyword *find_keyword(const struct keyword *keywords, const char *word,
                                          size_t length)
{
    for (; keywords->name; keywords++)
        if (strlen(keywords->name) == length && strncasecmp(word, keywords->name, length) == 0)
            return keywords;
    return NULL;
}

enum err_code slurm_parse_distribution(const char *text, struct slurm_distribution *distribution,
                                       struct err *err)
{
    static const struct keyword methods[] = {
        {"*", DISTRIBUTION__BLOCK},
        {"block", DISTRIBUTION__BLOCK},
        {"cyclic", DISTRIBUTION__CYCLIC},
        {"fcyclic", DISTRIBUTION__CYCLIC},
        {"plane", DISTRIBUTION__PLANE},
        {"arbitrary", DISTRIBUTION__ARBITRARY},
        {"hostfile", DISTRIBUTION__ARBITRARY},
        {"pack", -1},
        {"nopack", -1},
        {NULL},
    };
    AUTO_STRLIST struct strlist parts = {0};
    strlist_split(&parts, text, ":,");
    *distribution = (struct slurm_distribution){0};
    for (size_t i = 0; i < parts.count; i++) {
        const char *part = parts.items[i];
        size_t length = strcspn(part, "=");
        const struct keyword *method = find_keyword(methods, part, length);
        if (!method || (part[length] && method->meaning != DISTRIBUTION__PLANE))
            return err_set(err, ERR_INVALID, "'%.60s' is not block, cyclic, arbitrary or plane=N",
                           part);
        int64_t size = 0;
        if (part[length])
            TRY(number_parse(part + length + 1, 1, LIMIT_COUNT, &size, err));
        if (i == 0 && method->meaning >= 0)
            *distribution = (struct slurm_distribution){method->meaning, (uint32_t)size};
        else
            distribution->has_finer_parts |= method->meaning != DISTRIBUTION__BLOCK;
    }
    return ERR_NONE;
}

static enum err_code read_mask(const char *word, struct arena *arena, NumberSet *set,
                               struct err *err)
{
    const char *digits = word + (strncasecmp(word, "0x", 2) == 0 ? 2 : 0);
    size_t length = strlen(digits);
    if (strspn(digits, "0123456789abcdefABCDEF") < length)
        return err_set(err, ERR_INVALID, "'%.60s' is not a mask in hexadecimal", word);
    for (size_t bit = 0; bit < length * BITS_IN_DIGIT; bit++) {
        char digit[] = {digits[length - 1 - bit / BITS_IN_DIGIT], '\0'};
        if (!(strtoul(digit, NULL, 16) >> bit % BITS_IN_DIGIT & 1))
            continue;
        if (bit > HIGHEST_NUMBER)
            return err_set(err, ERR_INVALID, "a mask has at most %d bits", HIGHEST_NUMBER + 1);
        ARENA_PUSH(arena, set->members, set->n_members, (uint32_t)bit);
    }
    return set->n_members ? ERR_NONE : err_set(err, ERR_INVALID, "the mask '%.60s' is empty", word);
}

static enum err_code read_member(const char *word, struct arena *arena, NumberSet *set,
                                 struct err *err)
{
    char *end = NULL;
    unsigned long number = strtoul(word, &end, strncasecmp(word, "0x", 2) == 0 ? 16 : 10);
    if (!isdigit((unsigned char)*word) || *end || number > HIGHEST_NUMBER)
        return err_set(err, ERR_INVALID, "'%.60s' is not a number from 0 to %d", word,
                       HIGHEST_NUMBER);
    ARENA_PUSH(arena, set->members, set->n_members, (uint32_t)number);
    return ERR_NONE;
}

/* "3", "0x0f" or either with "*TIMES". */
static enum err_code add_sets(struct binding *binding, enum argument argument, char *word,
                              struct err *err)
{
    char *star = strchr(word, '*');
    int64_t times = 1;
    if (star) {
        *star = '\0';
        TRY(number_parse(star + 1, 1, MOST_MEMBERS, &times, err));
    }
    NumberSet *set = wire_new(binding->arena, &number_set__descriptor);
    TRY((argument == A_MASK ? read_mask : read_member)(word, binding->arena, set, err));
    binding->member_count += (size_t)times * set->n_members;
    if (binding->member_count > MOST_MEMBERS)
        return err_set(err, ERR_TOO_BIG, "the list has more than %d members", MOST_MEMBERS);
    while (times-- > 0)
        ARENA_PUSH(binding->arena, binding->sets, binding->set_count, set);
    return ERR_NONE;
}

static enum err_code read_argument(struct binding *binding, const struct keyword *keyword,
                                   char *text, struct err *err)
{
    if (keyword->argument != A_COUNT)
        return add_sets(binding, keyword->argument, text, err);
    int64_t count = 0;
    TRY(number_parse(text, 1, LIMIT_COUNT, &count, err));
    binding->count = (uint32_t)count;
    return ERR_NONE;
}

static enum err_code parse_binding(const char *text, const struct keyword *keywords,
                                   const char *choices, struct binding *binding, struct err *err)
{
    AUTO_STRLIST struct strlist parts = {0};
    strlist_split(&parts, text, ",;");
    const struct keyword *list = NULL;
    for (size_t i = 0; i < parts.count; i++) {
        char *part = parts.items[i];
        size_t length = strcspn(part, ":=");
        const struct keyword *keyword = find_keyword(keywords, part, length);
        if (!keyword && list) {
            TRY(add_sets(binding, list->argument, part, err));
            continue;
        }
        if (!keyword || (part[length] && !keyword->argument))
            return err_set(err, ERR_INVALID, "'%.60s' is not one of %s", part, choices);
        if (keyword->meaning == ONLY_PREFER) {
            binding->only_prefers = true;
            continue;
        }
        if (keyword->meaning < 0) {
            binding->verbose = keyword->meaning == BE_VERBOSE;
            continue;
        }
        *binding = (struct binding){binding->arena, keyword->meaning, binding->verbose,
                                    binding->only_prefers};
        list = keyword->argument >= A_MAP ? keyword : NULL;
        if (keyword->argument && !part[length])
            return err_set(err, ERR_INVALID, "%s needs a colon and then its value", keyword->name);
        if (keyword->argument)
            TRY(read_argument(binding, keyword, part + length + 1, err));
    }
    return ERR_NONE;
}

enum err_code slurm_parse_cpu_binding(const char *text, struct arena *arena, CpuBinding **binding,
                                      struct err *err)
{
    static const struct keyword keywords[] = {
        {"q", BE_QUIET},
        {"quiet", BE_QUIET},
        {"v", BE_VERBOSE},
        {"verbose", BE_VERBOSE},
        {"no", CPU_BINDING_KIND__BIND_NONE},
        {"none", CPU_BINDING_KIND__BIND_NONE},
        {"thread", CPU_BINDING_KIND__BIND_THREADS},
        {"threads", CPU_BINDING_KIND__BIND_THREADS},
        {"core", CPU_BINDING_KIND__BIND_CORES},
        {"cores", CPU_BINDING_KIND__BIND_CORES},
        {"socket", CPU_BINDING_KIND__BIND_SOCKETS},
        {"sockets", CPU_BINDING_KIND__BIND_SOCKETS},
        {"ldom", CPU_BINDING_KIND__BIND_DOMAINS},
        {"ldoms", CPU_BINDING_KIND__BIND_DOMAINS},
        {"rank", CPU_BINDING_KIND__BIND_RANK},
        {"rank_ldom", CPU_BINDING_KIND__BIND_RANK_DOMAIN},
        {"map_cpu", CPU_BINDING_KIND__BIND_LISTED_CPUS, A_MAP},
        {"mask_cpu", CPU_BINDING_KIND__BIND_LISTED_CPUS, A_MASK},
        {"map_ldom", CPU_BINDING_KIND__BIND_LISTED_DOMAINS, A_MAP},
        {"mask_ldom", CPU_BINDING_KIND__BIND_LISTED_DOMAINS, A_MASK},
        {NULL},
    };
    struct binding read = {arena};
    TRY(parse_binding(text, keywords,
                      "quiet, verbose, none, threads, cores, sockets, ldoms, rank, rank_ldom, "
                      "map_cpu:LIST, mask_cpu:LIST, map_ldom:LIST and mask_ldom:LIST",
                      &read, err));
    *binding = wire_new(arena, &cpu_binding__descriptor);
    (*binding)->kind = read.kind;
    (*binding)->verbose = read.verbose;
    (*binding)->sets = read.sets;
    (*binding)->n_sets = read.set_count;
    return ERR_NONE;
}

enum err_code slurm_parse_gpu_binding(const char *text, struct arena *arena, GpuBinding **binding,
                                      struct err *err)
{
    static const struct keyword keywords[] = {
        {"v", BE_VERBOSE},
        {"verbose", BE_VERBOSE},
        {"none", GPU_BINDING_KIND__GPUS_SHARED},
        {"closest", GPU_BINDING_KIND__GPUS_CLOSEST},
        {"per_task", GPU_BINDING_KIND__GPUS_PER_TASK, A_COUNT},
        {"single", GPU_BINDING_KIND__GPUS_SINGLE, A_COUNT},
        {"map_gpu", GPU_BINDING_KIND__GPUS_LISTED, A_MAP},
        {"mask_gpu", GPU_BINDING_KIND__GPUS_LISTED, A_MASK},
        {NULL},
    };
    struct binding read = {arena};
    TRY(parse_binding(
        text, keywords,
        "verbose, none, closest, per_task:N, single:N, map_gpu:LIST and mask_gpu:LIST", &read,
        err));
    *binding = wire_new(arena, &gpu_binding__descriptor);
    (*binding)->kind = read.kind;
    (*binding)->verbose = read.verbose;
    (*binding)->count = read.count;
    (*binding)->sets = read.sets;
    (*binding)->n_sets = read.set_count;
    return ERR_NONE;
}

enum err_code slurm_parse_memory_binding(const char *text, struct arena *arena,
                                         MemoryBinding **binding, struct err *err)
{
    static const struct keyword keywords[] = {
        {"q", BE_QUIET},
        {"quiet", BE_QUIET},
        {"v", BE_VERBOSE},
        {"verbose", BE_VERBOSE},
        {"p", ONLY_PREFER},
        {"prefer", ONLY_PREFER},
        {"no", MEMORY_BINDING_KIND__MEMORY_UNBOUND},
        {"none", MEMORY_BINDING_KIND__MEMORY_UNBOUND},
        {"local", MEMORY_BINDING_KIND__MEMORY_LOCAL},
        {"rank", MEMORY_BINDING_KIND__MEMORY_BY_RANK},
        {"map_mem", MEMORY_BINDING_KIND__MEMORY_LISTED, A_MAP},
        {"mask_mem", MEMORY_BINDING_KIND__MEMORY_LISTED, A_MASK},
        {NULL},
    };
    struct binding read = {arena};
    TRY(parse_binding(text, keywords,
                      "quiet, verbose, prefer, none, local, rank, map_mem:LIST and mask_mem:LIST",
                      &read, err));
    *binding = wire_new(arena, &memory_binding__descriptor);
    (*binding)->kind = read.kind;
    (*binding)->verbose = read.verbose;
    (*binding)->only_prefers = read.only_prefers;
    (*binding)->sets = read.sets;
    (*binding)->n_sets = read.set_count;
    return ERR_NONE;
}
