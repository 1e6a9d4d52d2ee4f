/* The dialect of qsub and qstat, and the site's own names for resources. */
#include <string.h>

#include "base/text.h"
#include "model/dialect_names.h"
#include "model/wire.h"
#include "site/sections.h"
#include "site/values.h"

enum err_code section_read_dialect(UNUSED struct reader *reader, const struct value *value,
                                   void *field, struct err *err)
{
    TRY(value_check_text(value, err));
    return dialect_parse_name(value->text, field, err);
}

static const struct meaning_word {
    const char *word;
    Meaning meaning;
    bool takes_target;
} meanings[] = {
    {"ignore", MEANING__MEANS_NOTHING},
    {"memory", MEANING__MEANS_MEMORY},
    {"memory_per_cpu", MEANING__MEANS_MEMORY_PER_CPU},
    {"memory_in_all", MEANING__MEANS_MEMORY_IN_ALL},
    {"gpus", MEANING__MEANS_GPUS, true},
    {"gpus_per_task", MEANING__MEANS_GPUS_PER_TASK, true},
    {"gpu_type", MEANING__MEANS_GPU_TYPE},
    {"feature", MEANING__MEANS_FEATURE, true},
    {"licence", MEANING__MEANS_LICENCE, true},
    {"licence_per_task", MEANING__MEANS_LICENCE_PER_TASK, true},
    {"tmp", MEANING__MEANS_TMP},
    {"time", MEANING__MEANS_TIME},
    {"exclusive", MEANING__MEANS_EXCLUSIVE},
    {"cpus_per_task", MEANING__MEANS_CPUS_PER_TASK},
    {"partition", MEANING__MEANS_PARTITION},
    {"qos", MEANING__MEANS_QOS},
    {"filesystems", MEANING__MEANS_FILESYSTEMS},
};

static enum err_code find_meaning(const char *word, const struct meaning_word **found,
                                  struct err *err)
{
    struct spelling spelling = {.typed = word};
    for (size_t i = 0; i < COUNT_OF(meanings); i++) {
        *found = &meanings[i];
        if (strcmp(word, meanings[i].word) == 0)
            return ERR_NONE;
        spelling_offer(&spelling, meanings[i].word);
    }
    return err_set(err, ERR_INVALID, "'%.60s' is no meaning of a resource; the nearest is '%s'",
                   word, spelling.nearest);
}

/* "MEANING" or "MEANING:TARGET". */
static enum err_code read_meaning(struct reader *reader, const struct value *value,
                                  ResourceName *name, struct err *err)
{
    TRY(value_check_text(value, err));
    char *target = arena_strdup(reader->arena, value->text);
    const struct meaning_word *meaning = NULL;
    TRY(find_meaning(strsep(&target, ":"), &meaning, err));
    name->meaning = meaning->meaning;
    if (target && !meaning->takes_target)
        return err_set(err, ERR_INVALID, "'%s' takes nothing after a colon", meaning->word);
    if (target) {
        TRY(site_check_name(target, err));
        name->target = target;
    }
    const char *licence = target ? target : name->name;
    if (text_starts_with(meaning->word, "licence") &&
        site_find_licence(reader->site, licence) == SITE_NOT_FOUND)
        return err_set(err, ERR_INVALID, "'licences' has none named '%s'", licence);
    return ERR_NONE;
}

enum err_code section_read_resource_names(struct reader *reader, const struct value *value,
                                          UNUSED void *field, struct err *err)
{
    struct site *site = reader->site;
    if (value->kind == VALUE_NOTHING)
        return ERR_NONE;
    if (value->kind != VALUE_MAP)
        return err_set(err, ERR_INVALID, "it must be a map, as in {rmem: memory_per_cpu}");
    for (size_t i = 0; i < value->count; i++) {
        const struct value *key = value->members[i].key;
        ResourceName *name = wire_new(reader->arena, &resource_name__descriptor);
        name->name = arena_strdup(reader->arena, key->text);
        if (site_check_name(name->name, err) ||
            read_meaning(reader, value->members[i].value, name, err)) {
            reader->fault_line = key->line;
            return err_prefix(err, "%.60s", name->name);
        }
        ARENA_PUSH(reader->arena, site->resource_names, site->resource_name_count, name);
    }
    return ERR_NONE;
}
