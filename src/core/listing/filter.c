#include "core/listing/filter.h"

#include <glib.h>
#include <inttypes.h>
#include <string.h>

#include "base/alloc.h"
#include "base/hostlist.h"
#include "base/number.h"
#include "model/components.h"
#include "model/job.h"
#include "model/staging.h"

/* All that was asked under one id. */
struct named {
    uint64_t id;
    bool whole;
    bool record;
    struct indexset tasks;
    struct buf tasks_text;
};

struct filter {
    const JobFilter *asked;
    GHashTable *named; /* by id */
    struct strlist node_names;
    GHashTable *nodes;
    uint64_t sought_id; /* 0 unless the search is a number */
};

static void free_named(void *item)
{
    struct named *named = item;
    indexset_free(&named->tasks);
    buf_free(&named->tasks_text);
    free(named);
}

static void add_ref(struct filter *filter, const JobRef *ref)
{
    struct named *named = g_hash_table_lookup(filter->named, &ref->id);
    if (!named) {
        named = xcalloc(1, sizeof *named);
        named->id = ref->id;
        g_hash_table_add(filter->named, named);
    }
    if (*ref->tasks)
        buf_printf(&named->tasks_text, "%s%s", named->tasks_text.len ? "," : "", ref->tasks);
    else if (ref->record_only)
        named->record = true;
    else
        named->whole = true;
}

static enum err_code compile(struct filter *filter, struct err *err)
{
    const JobFilter *asked = filter->asked;
    for (size_t i = 0; i < asked->n_jobs; i++)
        add_ref(filter, asked->jobs[i]);
    for (size_t i = 0; i < asked->n_jobs; i++) {
        struct named *named = g_hash_table_lookup(filter->named, &asked->jobs[i]->id);
        if (named->tasks_text.len > 0 && named->tasks.run_count == 0)
            TRY(indexset_parse(&named->tasks, named->tasks_text.data, err));
    }
    const char *rest = asked->search;
    if (!number_scan(&rest, &filter->sought_id) || *rest)
        filter->sought_id = 0;
    TRY(hostlist_expand(asked->nodes, &filter->node_names, err));
    for (size_t i = 0; i < filter->node_names.count; i++)
        g_hash_table_add(filter->nodes, filter->node_names.items[i]);
    return ERR_NONE;
}

enum err_code filter_new(const JobFilter *asked, struct filter **filter, struct err *err)
{
    static const JobFilter everything = JOB_FILTER__INIT;
    AUTO_FILTER struct filter *made = xmalloc(sizeof *made);
    *made = (struct filter){
        .asked = asked ? asked : &everything,
        .named = g_hash_table_new_full(g_int64_hash, g_int64_equal, free_named, NULL),
        .nodes = g_hash_table_new(g_str_hash, g_str_equal),
    };
    TRY(compile(made, err));
    *filter = g_steal_pointer(&made);
    return ERR_NONE;
}

void filter_free(struct filter *filter)
{
    if (!filter)
        return;
    g_hash_table_destroy(filter->named);
    g_hash_table_destroy(filter->nodes);
    strlist_free(&filter->node_names);
    free(filter);
}

static bool lists_number(const uint32_t *items, size_t count, uint32_t number)
{
    for (size_t i = 0; i < count; i++)
        if (items[i] == number)
            return true;
    return count == 0;
}

static bool lists_text(char *const *items, size_t count, const char *text)
{
    return count == 0 || strings_contain(items, count, text);
}

static bool lists_in_any_case(char *const *items, size_t count, const char *text)
{
    for (size_t i = 0; i < count; i++)
        if (g_ascii_strcasecmp(items[i], text) == 0)
            return true;
    return count == 0;
}

static bool lists_partition(const JobFilter *asked, const Job *record)
{
    for (size_t i = 0; i < asked->n_partitions; i++)
        if (job_is_in_partition(record, asked->partitions[i]))
            return true;
    return false;
}

static bool lists_licence(const JobFilter *asked, const Resources *resources)
{
    for (size_t i = 0; i < resources->n_licences; i++)
        if (lists_text(asked->licences, asked->n_licences, resources->licences[i]->name))
            return true;
    return false;
}

static bool lists_node(const struct filter *filter, const Placement *placement)
{
    for (size_t i = 0; placement && i < placement->n_shares; i++)
        if (g_hash_table_contains(filter->nodes, placement->shares[i]->node))
            return true;
    return false;
}

static bool is_sought(const struct filter *filter, const Job *record, const char *name)
{
    return record->id == filter->sought_id ||
           (record->array && record->array->id == filter->sought_id) ||
           strcasestr(name, filter->asked->search);
}

bool filter_admits(const struct filter *filter, const Job *record)
{
    return filter_admits_as(filter, record, record->request->name);
}

bool filter_admits_as(const struct filter *filter, const Job *record, const char *name)
{
    const JobFilter *asked = filter->asked;
    const JobRequest *request = record->request;
    return !job_is_transfer(record) &&
           lists_number((const uint32_t *)asked->states, asked->n_states, record->state) &&
           lists_number(asked->uids, asked->n_uids, record->owner->uid) &&
           lists_text(asked->names, asked->n_names, name) &&
           lists_in_any_case(asked->accounts, asked->n_accounts, request->account) &&
           lists_in_any_case(asked->qos, asked->n_qos, request->qos) &&
           lists_text(asked->wckeys, asked->n_wckeys, request->wckey) &&
           lists_text(asked->reservations, asked->n_reservations,
                      request->resources->reservation) &&
           (!asked->has_extra || *request->extra) &&
           (!*asked->search || is_sought(filter, record, name)) &&
           (asked->n_partitions == 0 || lists_partition(asked, record)) &&
           (asked->n_licences == 0 || lists_licence(asked, request->resources)) &&
           (filter->node_names.count == 0 || lists_node(filter, record->placement));
}

bool filter_names(const struct filter *filter, const Job *record, struct buf *narrowed)
{
    if (filter->asked->n_jobs == 0)
        return true;
    const struct named *own = g_hash_table_lookup(filter->named, &record->id);
    if (own && (own->whole || own->record))
        return true;
    for (size_t i = 1; i < components_count(record->request->resources); i++)
        if (g_hash_table_contains(filter->named, &(uint64_t){record->id + i}))
            return true;
    const struct named *array =
        record->array ? g_hash_table_lookup(filter->named, &record->array->id) : NULL;
    if (!array || array->whole)
        return array != NULL;

    struct err unused;
    AUTO_INDEXSET struct indexset tasks = {0};
    AUTO_INDEXSET struct indexset taken = {0};
    if (indexset_parse(&tasks, record->array->tasks, &unused))
        return false;
    indexset_take(&tasks, &array->tasks, &taken);
    indexset_format(narrowed, &taken);
    return taken.run_count > 0;
}

enum err_code filter_no_such_job(const JobRef *ref, struct err *err)
{
    if (ref->component)
        return err_set(err, ERR_NO_SUCH_JOB, "there is no job %" PRIu64 "+%u", ref->id,
                       ref->component - 1);
    return err_set(err, ERR_NO_SUCH_JOB, "there is no job %" PRIu64 "%s%.100s", ref->id,
                   *ref->tasks ? "_" : "", ref->tasks);
}
