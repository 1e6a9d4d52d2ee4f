#include "core/accounts/usage.h"

#include <math.h>
#include <string.h>

#include "core/accounts/associations.h"
#include "core/accounts/bounds.h"
#include "core/jobs/jobs.h"
#include "core/jobs/terms.h"
#include "model/job.h"
#include "model/preemption.h"
#include "model/wire.h"

struct spending {
    Spending record; /* its name is its own */
    bool is_in_store;
};

static void free_spending(void *item)
{
    free(((struct spending *)item)->record.account);
    free(item);
}

void usage_init(struct accounting *accounting)
{
    accounting->spendings = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_spending);
    accounting->unsaved = g_hash_table_new(NULL, NULL);
    accounting->unsaved_spendings = g_hash_table_new(NULL, NULL);
}

void usage_free(struct accounting *accounting)
{
    g_hash_table_destroy(accounting->spendings);
    g_hash_table_destroy(accounting->unsaved);
    g_hash_table_destroy(accounting->unsaved_spendings);
}

const Spending *usage_spending(const struct accounting *accounting, const char *account)
{
    const struct spending *spending = g_hash_table_lookup(accounting->spendings, account);
    return spending ? &spending->record : NULL;
}

static struct spending *spending_of(struct accounting *accounting, const char *account)
{
    struct spending *spending = g_hash_table_lookup(accounting->spendings, account);
    if (spending)
        return spending;
    spending = xmalloc(sizeof *spending);
    *spending = (struct spending){SPENDING__INIT};
    spending->record.account = xstrdup(account);
    g_hash_table_insert(accounting->spendings, spending->record.account, spending);
    return spending;
}

static void mark_stored(struct accounting *accounting, bool *is_in_store)
{
    accounting->stored_count += !*is_in_store;
    *is_in_store = true;
}

static void load_usage(struct accounting *accounting, const Usage *record)
{
    struct association *association =
        associations_get(accounting->associations, record->account, record->user);
    association->stored.usage = record->usage;
    association->stored.at_ms = record->at_ms;
    association->stored.reset_ms = record->reset_ms;
    free(association->stored.group);
    association->stored.group = xstrdup(record->group);
    mark_stored(accounting, &association->is_in_store);
}

static void load_spending(struct accounting *accounting, const Spending *record)
{
    struct spending *spending = spending_of(accounting, record->account);
    spending->record.period_start_ms = record->period_start_ms;
    spending->record.cpu_ms = record->cpu_ms;
    spending->record.reset_ms = record->reset_ms;
    mark_stored(accounting, &spending->is_in_store);
}

enum err_code usage_load(struct accounting *accounting, enum record_kind kind, struct bytes body,
                         struct err *err)
{
    AUTO_ARENA struct arena arena = {0};
    const void *record =
        wire_unpack(&arena, kind == RECORD_USAGE ? &usage__descriptor : &spending__descriptor,
                    body.data, body.length);
    if (!record)
        return err_set(err, ERR_DAMAGED, "a record of an account's usage is malformed");
    if (kind == RECORD_USAGE)
        load_usage(accounting, record);
    else
        load_spending(accounting, record);
    return ERR_NONE;
}

static struct bytes name_of(struct core *core, const char *account, const char *user)
{
    const char *name = arena_printf(&core->changes.arena, "%s\t%s", account, user);
    return (struct bytes){name, strlen(name)};
}

static gboolean store_usage(void *item, UNUSED void *value, void *context)
{
    struct core *core = context;
    struct association *association = item;
    const Usage *record = &association->stored;
    changes_put_message(&core->changes, RECORD_USAGE, name_of(core, record->account, record->user),
                        record);
    mark_stored(core->accounting, &association->is_in_store);
    return true;
}

static gboolean store_spending(void *item, UNUSED void *value, void *context)
{
    struct core *core = context;
    struct spending *spending = item;
    changes_put_message(&core->changes, RECORD_SPENDING,
                        name_of(core, spending->record.account, ""), &spending->record);
    mark_stored(core->accounting, &spending->is_in_store);
    return true;
}

void usage_store(struct core *core)
{
    if (g_hash_table_size(core->accounting->unsaved) > 0)
        g_hash_table_foreach_remove(core->accounting->unsaved, store_usage, core);
    if (g_hash_table_size(core->accounting->unsaved_spendings) > 0)
        g_hash_table_foreach_remove(core->accounting->unsaved_spendings, store_spending, core);
}

static double stored_usage(const struct core *core, const struct association *association)
{
    struct meter meter = {association->stored.usage, association->stored.at_ms};
    return meter_read(&meter, core->now_ms, core->accounting->life_s);
}

static void add_to_stored(struct core *core, struct association *association, double usage)
{
    association->stored.usage = stored_usage(core, association) + usage;
    association->stored.at_ms = core->now_ms;
    g_hash_table_add(core->accounting->unsaved, association);
}

static void book_meters(const struct core *core, struct association *association,
                        const struct stint *stint, double usage, bool adding)
{
    struct stake *stake = &association->stake;
    for (; stake; stake = stake->parent ? &stake->parent->stake : NULL)
        meter_book(&stake->meter, stint, usage, adding, core->now_ms, core->accounting->life_s);
}

void usage_book_stored(struct core *core, struct association *association, bool adding)
{
    if (association->stored.usage > 0)
        book_meters(core, association, &(struct stint){.end_ms = 1},
                    stored_usage(core, association), adding);
}

Billing *usage_billing(struct core *core, const Job *record)
{
    const AccountList *weights = core->site->accounting;
    const Qos *qos = terms_contract(core, record)->qos;
    struct job_size size = job_size(record);
    double cpus = weights->cpu_weight * (double)size.cpus;
    double memory = weights->memory_gib_weight * (double)size.memory_mib / 1024;
    double gpus = weights->gpu_weight * (double)size.gpus;
    Billing billing = BILLING__INIT;
    billing.rate = weights->charge_largest ? fmax(cpus, fmax(memory, gpus)) : cpus + memory + gpus;
    billing.usage_factor = qos && qos->has_usage_factor ? qos->usage_factor : 1;
    bool is_usual = billing.rate == (double)size.cpus && billing.usage_factor == 1;
    return is_usual ? NULL : wire_clone(&billing);
}

/* A node's clock may be ahead of the controller's, and nothing is charged before it happens. */
static struct stint stint_of(const Job *record, int64_t now_ms)
{
    const Billing *billing = record->billing;
    if (!record->start_ms || !record->placement || (billing && billing->settled) ||
        preemption_loses_work(record->preemption))
        return (struct stint){0};
    int64_t cpus = (int64_t)job_size(record).cpus;
    int64_t end_ms = LESSER(record->suspend_ms ? record->suspend_ms : record->end_ms, now_ms);
    int64_t begin_ms = record->start_ms + record->suspended_for_ms;
    return (struct stint){LESSER(begin_ms, end_ms ? end_ms : now_ms), end_ms,
                          billing ? billing->rate * billing->usage_factor : (double)cpus, cpus,
                          !job_state_is_active(record->state)};
}

/* Gives the usage that it comes to. */
static double book_stint(struct core *core, struct association *association,
                         const struct stint *stint, bool adding)
{
    struct stint counted = stint_since(*stint, association->stored.reset_ms);
    double usage = stint_usage(&counted, core->now_ms, core->accounting->life_s);
    book_meters(core, association, &counted, usage, adding);
    for (struct branch *branch = association->stake.parent; branch; branch = branch->stake.parent) {
        if (!branch->balance)
            continue;
        balance_book(branch->balance, stint, adding);
        if (branch->balance->budget->hard && stint->is_over)
            queue_judge_afresh(core->queue);
    }
    return usage;
}

void usage_book(struct core *core, struct job *job, bool holding)
{
    if (holding) {
        job->contract = terms_contract(core, &job->record);
        association_note_owner(job->contract->association, job->record.owner->uid);
        if (job->run)
            job->run->stint = stint_of(&job->record, core->now_ms);
    } else if (!job->contract) {
        return;
    }
    if (!job_state_is_final(job->record.state))
        job->contract->association->unfinished +=
            holding ? job_task_count(job) : -job_task_count(job);
    if (!job->record.request->errand)
        bounds_count_queued(job, holding);
    if (job->run && job->run->stint.cpus)
        book_stint(core, job->contract->association, &job->run->stint, holding);
    if (!holding)
        job->contract = NULL;
}

void usage_keep(struct core *core, const Job *record)
{
    struct stint stint = stint_of(record, core->now_ms);
    if (!stint.cpus || stint.end_ms <= stint.begin_ms)
        return;
    struct association *association = terms_contract(core, record)->association;
    add_to_stored(core, association, book_stint(core, association, &stint, true));
    for (struct branch *branch = association->stake.parent; branch; branch = branch->stake.parent) {
        if (!branch->balance)
            continue;
        struct spending *spending = spending_of(core->accounting, branch->record->name);
        if (spending->record.period_start_ms < branch->balance->start_ms) {
            spending->record.period_start_ms = branch->balance->start_ms;
            spending->record.cpu_ms = 0;
        }
        spending->record.cpu_ms += balance_cost_cpu_ms(branch->balance, &stint);
        g_hash_table_add(core->accounting->unsaved_spendings, spending);
    }
}

void usage_settle(struct core *core, const char *account)
{
    const GPtrArray *own = associations_in_account(core->accounting->associations, account);
    g_autoptr(GHashTable) set = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < own->len; i++)
        g_hash_table_add(set, own->pdata[i]);
    struct job_table jobs = {0};
    associations_find_jobs(core, set, &jobs);
    JOBS_FOR_EACH (job, &jobs) {
        if (!job->run || !job->run->stint.is_over)
            continue;
        usage_book(core, job, false);
        usage_keep(core, &job->record);
        if (!job->record.billing) {
            Billing usual = BILLING__INIT;
            usual.rate = (double)job_size(&job->record).cpus;
            usual.usage_factor = 1;
            job->record.billing = wire_clone(&usual);
        }
        job->record.billing->settled = true;
        usage_book(core, job, true);
        job_mark_changed(core, job);
    }
    job_table_clear(&jobs);
}

static void forget(struct core *core, enum record_kind kind, struct bytes name, bool is_in_store)
{
    if (!is_in_store)
        return;
    changes_drop_record(&core->changes, kind, name);
    core->accounting->stored_count--;
}

void usage_bequeath(struct core *core, const char *account, const char *heir)
{
    struct accounting *accounting = core->accounting;
    const GPtrArray *own = associations_in_account(accounting->associations, account);
    for (guint i = 0; i < own->len; i++) {
        struct association *association = own->pdata[i];
        const char *user = association->stored.user;
        if (association->stored.usage > 0)
            add_to_stored(core, associations_get(accounting->associations, heir, user),
                          stored_usage(core, association));
        forget(core, RECORD_USAGE, name_of(core, account, user), association->is_in_store);
        g_hash_table_remove(accounting->unsaved, association);
    }
    associations_drop_account(accounting->associations, account);
    struct spending *spending = spending_of(accounting, account);
    forget(core, RECORD_SPENDING, name_of(core, account, ""), spending->is_in_store);
    g_hash_table_remove(accounting->unsaved_spendings, spending);
    g_hash_table_remove(accounting->spendings, account);
}

void usage_reset(struct core *core, const char *account, const char *user)
{
    struct accounting *accounting = core->accounting;
    const GPtrArray *own = associations_in_account(accounting->associations, account);
    for (guint i = 0; i < own->len; i++) {
        struct association *association = own->pdata[i];
        if (user && strcmp(association->stored.user, user) != 0)
            continue;
        association->stored.usage = 0;
        association->stored.reset_ms = core->now_ms;
        g_hash_table_add(accounting->unsaved, association);
    }
    if (user)
        return;
    struct spending *spending = spending_of(accounting, account);
    spending->record.cpu_ms = 0;
    spending->record.reset_ms = core->now_ms;
    g_hash_table_add(accounting->unsaved_spendings, spending);
}
