#include "dialect/slurm/account_limits.h"

#include <string.h>

#include "base/duration.h"
#include "base/number.h"
#include "base/strlist.h"
#include "dialect/slurm/display.h"
#include "dialect/slurm/values.h"
#include "model/wire.h"

static const struct tres {
    const char *name;
    enum slurm_limit_form form;
    LimitKind kind;
} known[] = {
    {"cpu", SLURM_LIMIT_TRES, LIMIT_KIND__LIMIT_CPUS},
    {"gres/gpu", SLURM_LIMIT_TRES, LIMIT_KIND__LIMIT_GPUS},
    {"mem", SLURM_LIMIT_TRES, LIMIT_KIND__LIMIT_MEMORY_MIB},
    {"node", SLURM_LIMIT_TRES, LIMIT_KIND__LIMIT_NODES},
    {"cpu", SLURM_LIMIT_TRES_MINUTES, LIMIT_KIND__LIMIT_CPU_MINUTES},
};

static enum err_code parse_value(LimitKind kind, const char *text, int64_t *value, struct err *err)
{
    *value = SLURM_NO_LIMIT;
    if (strcmp(text, "-1") == 0)
        return ERR_NONE;
    if (kind == LIMIT_KIND__LIMIT_TIME_S)
        return slurm_parse_time_limit(text, value, err);
    if (kind != LIMIT_KIND__LIMIT_MEMORY_MIB)
        return number_parse(text, 0, ACCOUNT_MOST_AMOUNT, value, err);
    uint64_t mib = 0;
    TRY(slurm_parse_memory(text, &mib, err));
    *value = (int64_t)mib;
    return ERR_NONE;
}

static enum err_code add(LimitScope scope, LimitKind kind, const char *text, struct arena *arena,
                         struct slurm_limits *limits, struct err *err)
{
    Limit *limit = wire_new(arena, &limit__descriptor);
    limit->scope = scope;
    limit->kind = kind;
    TRY(parse_value(kind, text, &limit->value, err));
    for (size_t i = 0; i < limits->count; i++) {
        if (limits->items[i]->scope == scope && limits->items[i]->kind == kind) {
            limits->items[i] = limit;
            return ERR_NONE;
        }
    }
    ARENA_PUSH(arena, limits->items, limits->count, limit);
    return ERR_NONE;
}

static enum err_code add_tres(const struct slurm_limit_word *word, char *piece, struct arena *arena,
                              struct slurm_limits *limits, struct err *err)
{
    const char *name = strsep(&piece, "=");
    if (!piece)
        return err_set(err, ERR_INVALID, "'%.80s' is not of the form cpu=COUNT", name);
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (known[i].form == word->form && strcasecmp(known[i].name, name) == 0)
            return add(word->scope, known[i].kind, piece, arena, limits, err);
    return err_set(err, ERR_INVALID, "'%.80s' cannot be limited; %s can", name,
                   word->form == SLURM_LIMIT_TRES ? "cpu, mem, node and gres/gpu" : "only cpu");
}

enum err_code slurm_limits_parse(const struct slurm_limit_word *word, const char *text,
                                 struct arena *arena, struct slurm_limits *limits, struct err *err)
{
    if (word->form == SLURM_LIMIT_PLAIN)
        return add(word->scope, word->kind, text, arena, limits, err);
    if (strcmp(text, "-1") == 0) {
        for (size_t i = 0; i < COUNT_OF(known); i++)
            if (known[i].form == word->form)
                TRY(add(word->scope, known[i].kind, text, arena, limits, err));
        return ERR_NONE;
    }
    AUTO_STRLIST struct strlist pieces = {0};
    strlist_split(&pieces, text, ", ");
    if (pieces.count == 0)
        return err_set(err, ERR_INVALID, "a value is needed; -1 clears the limit");
    for (size_t i = 0; i < pieces.count; i++)
        TRY(add_tres(word, pieces.items[i], arena, limits, err));
    return ERR_NONE;
}

static int64_t tightest(struct slurm_limits limits, LimitScope scope, LimitKind kind)
{
    int64_t value = SLURM_NO_LIMIT;
    for (size_t i = 0; i < limits.count; i++) {
        const Limit *limit = limits.items[i];
        if (limit->scope == scope && limit->kind == kind && limit->value >= 0 &&
            (value < 0 || limit->value < value))
            value = limit->value;
    }
    return value;
}

void slurm_limits_format(struct buf *out, const struct slurm_limit_word *word,
                         struct slurm_limits limits)
{
    if (word->form == SLURM_LIMIT_PLAIN) {
        int64_t value = tightest(limits, word->scope, word->kind);
        if (value >= 0 && word->kind == LIMIT_KIND__LIMIT_TIME_S)
            duration_format_full(out, value);
        else if (value >= 0)
            number_format(out, (uint64_t)value, 0);
        return;
    }
    size_t start = out->len;
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        int64_t value = tightest(limits, word->scope, known[i].kind);
        if (known[i].form != word->form || value < 0)
            continue;
        buf_printf(out, "%s%s=", out->len > start ? "," : "", known[i].name);
        if (known[i].kind == LIMIT_KIND__LIMIT_MEMORY_MIB)
            slurm_format_memory(out, (uint64_t)value * 1024, SLURM_BEST_UNIT);
        else
            number_format(out, (uint64_t)value, 0);
    }
}
