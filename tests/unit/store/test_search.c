/* Searches of a seeded history, against a plain walk through the same jobs, on both engines. */
#include <glib/gstdio.h>
#include <math.h>

#include "core/listing/filter.h"
#include "model/condo_tally.h"
#include "model/past.h"
#include "model/tally.h"
#include "model/time_tally.h"
#include "model/wire.h"
#include "postgres_server.h"
#include "store/expiry.h"
#include "store/history.h"
#include "store/rows.h"
#include "store/state.h"
#include "store/store.h"
#include "store/summary.h"
#include "store/transfer.h"
#include "unit.h"

enum {
    JOBS = 1500,
    ID_STEP = 4, /* so that few jobs span several blocks */
    LAST_ID = JOBS * ID_STEP,
    RARE_ID = 300 * ID_STEP,
    RARE_UID = 999,
    QUERIES = 30,
};

static struct store_place place;
static struct store *store;
static struct arena arena;
static GRand *dice;
static GPtrArray *attempts; /* by key */
static struct totals totals;

static uint32_t roll(uint32_t sides)
{
    return (uint32_t)g_rand_int_range(dice, 0, (int)sides);
}

static void commit(struct changes *changes)
{
    changes->totals = totals;
    assert_succeeds(store_commit(store, changes, &err));
    changes_free(changes);
}

static void add_rare_features(Job *job)
{
    job->request->wckey = roll(5) ? "" : "key";
    job->returned_ms = roll(5) ? 0 : job->submit_ms + 5;
    job->steps_user_cpu_us = roll(1000);
    if (!job->placement)
        return;
    job->outcome->system_cpu_us = roll(1000);
    job->placement->home_condo = roll(2) ? "home" : "";
    bool is_guest = roll(2);
    for (size_t i = 0; i < job->placement->n_shares; i++) {
        job->placement->shares[i]->condo = roll(10) ? "host" : "";
        job->placement->shares[i]->as_guest = is_guest;
    }
    if (roll(4) == 0) {
        job->billing = wire_new(&arena, &billing__descriptor);
        job->billing->rate = roll(100) / 7.0;
    }
    if (job->state == JOB_STATE__PREEMPTED) {
        job->preemption = wire_new(&arena, &preemption__descriptor);
        job->preemption->condo = "host";
        job->preemption->carried_out = true;
        job->preemption->lost_ms = 9;
    }
}

static Job *invent(uint64_t id, uint32_t attempt, JobState state)
{
    PastJob *past = wire_new(&arena, &past_job__descriptor);
    past->id = id;
    past->owner = wire_new(&arena, &owner__descriptor);
    past->owner->uid = id == RARE_ID ? RARE_UID : (uint32_t)(id / ID_STEP % 12);
    past->owner->user_name = arena_printf(&arena, "u%u", past->owner->uid);
    past->name = arena_printf(&arena, "name%u", roll(6));
    past->account = arena_printf(&arena, "%s%u", roll(2) ? "lab" : "LAB", roll(6));
    past->partition = roll(3) ? "main" : "other";
    past->state = state;
    past->submit_ms = (int64_t)id * 100;
    past->start_ms =
        state == JOB_STATE__PENDING || roll(10) == 0 ? 0 : past->submit_ms + roll(9000);
    past->end_ms = job_state_is_final(state) ? past->submit_ms + 9000 + roll(20000) : 0;
    past->run_ms = past->end_ms ? (past->end_ms - past->start_ms) / (1 + roll(2)) : 0;
    past->nodes = arena_printf(&arena, "n[%u-%u]", 10 - roll(2), 10 + roll(3));
    past->cpus = 4 + roll(9);
    past->memory_mib = roll(999);
    past->gpus = roll(3);
    Job *job = past_record(past, &arena);
    job->attempt = attempt;
    job->suspended_for_ms = GREATER(job->suspended_for_ms, 0);
    add_rare_features(job);
    g_ptr_array_add(attempts, job);
    return job;
}

/* Attempts retire a little out of order, and some stay live. */
static void fill(void)
{
    static const JobState states[] = {JOB_STATE__COMPLETED, JOB_STATE__COMPLETED, JOB_STATE__FAILED,
                                      JOB_STATE__CANCELLED, JOB_STATE__COMPLETED, JOB_STATE__FAILED,
                                      JOB_STATE__PENDING,   JOB_STATE__RUNNING};
    g_autoptr(GPtrArray) ended = g_ptr_array_new();
    struct changes changes = {0};
    for (uint64_t id = ID_STEP; id <= LAST_ID; id += ID_STEP) {
        uint32_t attempt = 0;
        for (; roll(8) == 0; attempt++) {
            const Job *earlier = invent(id, attempt, JOB_STATE__PREEMPTED);
            changes_put_job(&changes, earlier);
            changes_retire_job(&changes, earlier);
        }
        Job *job = invent(id, attempt, states[id == RARE_ID ? 0 : roll(COUNT_OF(states))]);
        changes_put_job(&changes, job);
        totals.live_jobs++;
        totals.next_job_id = id + 1;
        if (job->end_ms)
            g_ptr_array_add(ended, job);
        if (ended->len > 50) {
            changes_retire_job(&changes, g_ptr_array_steal_index(ended, roll(ended->len)));
            totals.live_jobs--;
        }
        if (roll(100) == 0)
            commit(&changes);
    }
    commit(&changes);
}

struct finding {
    struct filter *filter;
    GArray *keys;
    size_t gists;
    size_t records;
};

static bool sift(void *context, const Job *gist)
{
    struct finding *finding = context;
    finding->gists++;
    return filter_admits(finding->filter, gist);
}

static struct finding search(struct history_wish wish)
{
    struct finding finding = {.keys = g_array_new(false, false, sizeof(int64_t))};
    struct history *history = NULL;
    assert_succeeds(filter_new(wish.query->filter, &finding.filter, &err));
    wish.sift = sift;
    wish.context = &finding;
    assert_succeeds(history_open(&place, wish, &history, &err));
    for (;; finding.records++) {
        AUTO_ARENA struct arena scratch = {0};
        Job *job = NULL;
        assert_succeeds(history_next(history, &scratch, &job, &err));
        if (!job)
            break;
        if (filter_admits(finding.filter, job))
            g_array_append_vals(finding.keys, &(int64_t){rows_job_key(job->id, job->attempt)}, 1);
    }
    assert_true(history_was_whole(history));
    history_close(history);
    return finding;
}

static void finding_free(struct finding *finding)
{
    filter_free(finding->filter);
    g_array_unref(finding->keys);
}

static bool is_in_period(const ListHistory *query, const Job *job)
{
    return rows_end_ms(job->end_ms) >= query->since_ms &&
           (!query->until_ms || job->submit_ms <= query->until_ms);
}

static size_t check_search(struct history_wish wish)
{
    struct finding finding = search(wish);
    size_t count = 0;
    uint64_t last_id = 0;
    for (guint i = attempts->len; i-- > 0;) {
        const Job *job = attempts->pdata[i];
        if (!is_in_period(wish.query, job) || (wish.below_id && job->id >= wish.below_id) ||
            (job->id == last_id && !wish.query->every_attempt))
            continue;
        last_id = job->id;
        if (!filter_admits(finding.filter, job))
            continue;
        assert_true(++count <= finding.keys->len);
        size_t position = wish.descending ? count - 1 : finding.keys->len - count;
        assert_int_equal(g_array_index(finding.keys, int64_t, position),
                         rows_job_key(job->id, job->attempt));
    }
    assert_int_equal(finding.keys->len, count);
    finding_free(&finding);
    return count;
}

static JobFilter *invent_filter(void)
{
    JobFilter *filter = wire_new(&arena, &job_filter__descriptor);
    for (uint32_t left = roll(3) ? 0 : 1 + roll(12); left > 0; left--)
        ARENA_PUSH(&arena, filter->uids, filter->n_uids, roll(13));
    while (roll(4) == 0)
        ARENA_PUSH(&arena, filter->accounts, filter->n_accounts,
                   arena_printf(&arena, "Lab%u", roll(6)));
    while (roll(4) == 0)
        ARENA_PUSH(&arena, filter->names, filter->n_names, arena_printf(&arena, "name%u", roll(6)));
    for (uint32_t left = roll(2) ? 0 : 5; left > 0; left--)
        ARENA_PUSH(&arena, filter->states, filter->n_states,
                   (JobState)roll(JOB_STATE__PREEMPTED + 1));
    if (roll(5) == 0)
        ARENA_PUSH(&arena, filter->partitions, filter->n_partitions, "other");
    if (roll(8) == 0)
        ARENA_PUSH(&arena, filter->wckeys, filter->n_wckeys, "key");
    filter->nodes = roll(4) ? "" : "n[1-9],n12";
    return filter;
}

TEST(a_search_finds_what_a_walk_through_all_jobs_does)
{
    size_t found = 0;
    for (int i = 0; i < QUERIES; i++) {
        ListHistory query = LIST_HISTORY__INIT;
        query.filter = invent_filter();
        query.since_ms = roll(2) ? roll(LAST_ID * 100) : 0;
        query.until_ms = roll(2) ? query.since_ms + roll(LAST_ID * 50) : 0;
        query.every_attempt = roll(2) == 1;
        found += check_search((struct history_wish){&query, .descending = roll(2),
                                                    .below_id = roll(3) ? 0 : roll(LAST_ID)});
    }
    assert_true(found > JOBS);
}

TEST(a_narrow_search_reads_few_gists_and_records)
{
    JobFilter filter = JOB_FILTER__INIT;
    ListHistory query = LIST_HISTORY__INIT;
    query.filter = &filter;
    filter.uids = &(uint32_t){RARE_UID};
    filter.n_uids = 1;
    struct finding by_user = search((struct history_wish){&query});
    assert_int_equal(by_user.records, 1);
    finding_free(&by_user);

    filter.n_uids = 0;
    filter.names = &(char *){"unheard of"};
    filter.n_names = 1;
    struct finding by_name = search((struct history_wish){&query});
    assert_int_equal(by_name.gists, 0);
    assert_true(by_name.records < JOBS / 10); /* the later attempts that are loose */
    finding_free(&by_name);

    filter.n_names = 0;
    query.since_ms = query.until_ms = RARE_ID * INT64_C(100);
    struct finding by_time = search((struct history_wish){&query});
    assert_true(by_time.gists > 0);
    assert_int_equal(by_time.records, by_time.keys->len);
    finding_free(&by_time);
}

static enum err_code take_count(void *count, const struct datum *row, UNUSED struct err *unused)
{
    *(int64_t *)count = row[0].number;
    return ERR_NONE;
}

static int64_t count_loose_retired(int64_t block)
{
    int64_t count = 0;
    assert_succeeds(database_select(
        store->db,
        STATEMENT("SELECT count(*) FROM loose_jobs WHERE block = $1 AND stage = " STAGE_RETIRED,
                  NUMBER(block)),
        take_count, &count, &err));
    return count;
}

TEST(a_block_that_is_summarised_in_parts_gives_each_job_once)
{
    enum {
        PART = 7
    };
    struct database *db = store->db;
    int64_t block = rows_job_key(LAST_ID, 0) >> BLOCK_BITS;
    int64_t loose = count_loose_retired(block);
    assert_true(loose > 3 * (int64_t)PART);
    ListHistory query = LIST_HISTORY__INIT;
    query.every_attempt = true;
    for (int part = 0; part < 3; part++) {
        assert_succeeds(db->driver->begin(db, &err));
        assert_succeeds(summary_update(db, block, (struct summary_change){PART}, &err));
        assert_succeeds(db->driver->commit(db, &err));
        loose -= PART;
        assert_int_equal(count_loose_retired(block), loose);
        assert_int_equal(check_search((struct history_wish){&query}), attempts->len);
    }
}

struct sums {
    struct tally by_user;
    struct tally by_size;
    struct condo_tally condos;
    double times[TIME_AMOUNTS];
    size_t gists;
};

static void add(struct sums *sums, const Job *job)
{
    tally_add(&sums->by_user, job);
    tally_add(&sums->by_size, job);
    condo_tally_add(&sums->condos, job);
    if (time_tally_counts(job, 0, 0))
        time_tally_add(job, sums->times);
}

static bool add_gist(void *sums, const Job *gist)
{
    add(sums, gist);
    ((struct sums *)sums)->gists++;
    return false;
}

static void assert_same_amounts(const double *a, const double *b, size_t count)
{
    for (size_t i = 0; i < count; i++)
        assert_true(fabs(a[i] - b[i]) <= 1e-9 * fabs(a[i]));
}

/* False if there are no more. */
static bool assert_same_row(SumsRow *a, SumsRow *b)
{
    assert_int_equal(!a, !b);
    if (!a || !b)
        return false;
    assert_same_amounts(a->amounts, b->amounts, a->n_amounts);
    a->n_amounts = b->n_amounts = 0;
    assert_int_equal(wire_compare(a, b), 0);
    return true;
}

TEST(gists_add_up_as_their_jobs_do)
{
    static const int64_t bounds_ms[] = {50000, 200000, 400000};
    struct sums both[2];
    for (size_t i = 0; i < COUNT_OF(both); i++)
        both[i] = (struct sums){
            {50000, 400000, 700000}, {50000, 400000, 700000, true}, {bounds_ms, 2, 700000}};
    for (guint i = 0; i < attempts->len; i++)
        add(&both[0], attempts->pdata[i]);
    ListHistory query = LIST_HISTORY__INIT;
    query.every_attempt = true;
    struct history *history = NULL;
    assert_succeeds(
        history_open(&place, (struct history_wish){&query, add_gist, &both[1]}, &history, &err));
    for (Job *job = NULL; !history_is_over(history);) {
        assert_succeeds(history_try_next(history, &arena, &job, &err));
        if (job)
            add(&both[1], job);
    }
    history_close(history);

    assert_true(both[1].gists > JOBS / 3);
    assert_same_amounts(both[0].times, both[1].times, TIME_AMOUNTS);
    bool goes_on = true;
    for (size_t i = 0; goes_on; i++) {
        goes_on = assert_same_row(tally_row(&both[0].by_user, i, &arena),
                                  tally_row(&both[1].by_user, i, &arena));
        goes_on |= assert_same_row(tally_row(&both[0].by_size, i, &arena),
                                   tally_row(&both[1].by_size, i, &arena));
        goes_on |= assert_same_row(condo_tally_row(&both[0].condos, i, &arena),
                                   condo_tally_row(&both[1].condos, i, &arena));
    }
    for (size_t i = 0; i < COUNT_OF(both); i++) {
        tally_clear(&both[i].by_user);
        tally_clear(&both[i].by_size);
        condo_tally_clear(&both[i].condos);
    }
}

static guint find_last_unfinished(void)
{
    guint last = attempts->len - 1;
    while (((Job *)attempts->pdata[last])->end_ms)
        last--;
    return last;
}

static const Job *requeue_last_unfinished(void)
{
    guint last = find_last_unfinished();
    Job *running = attempts->pdata[last];
    Job *next = wire_copy(&arena, running);
    next->attempt++;
    g_ptr_array_insert(attempts, (int)last + 1, next);
    running->end_ms = running->submit_ms + 1;
    struct changes changes = {0};
    changes_put_job(&changes, running);
    changes_retire_job(&changes, running);
    changes_put_job(&changes, next);
    commit(&changes);
    return next;
}

static void check_requeue_amid(const ListHistory *query)
{
    struct history *history = NULL;
    assert_succeeds(history_open(&place, (struct history_wish){query}, &history, &err));
    requeue_last_unfinished();
    const Job *latest = requeue_last_unfinished();
    size_t times_given = 0;
    while (!history_is_over(history)) {
        AUTO_ARENA struct arena scratch = {0};
        Job *job = NULL;
        assert_succeeds(history_try_next(history, &scratch, &job, &err));
        if (!job || job->id != latest->id)
            continue;
        assert_int_equal(job->attempt, latest->attempt);
        times_given++;
    }
    history_close(history);
    assert_int_equal(times_given, 1);
}

TEST(a_job_that_is_requeued_amid_a_search_does_not_look_finished)
{
    ListHistory query = LIST_HISTORY__INIT;
    check_requeue_amid(&query);

    JobRef ref = JOB_REF__INIT;
    ref.id = ((const Job *)attempts->pdata[find_last_unfinished()])->id;
    query.filter = wire_new(&arena, &job_filter__descriptor);
    ARENA_PUSH(&arena, query.filter->jobs, query.filter->n_jobs, &ref);
    check_requeue_amid(&query);
}

struct dumped {
    size_t puts;
    size_t retirements;
};

/* At the first of history, a running job is requeued and a new one comes and goes. */
static enum err_code change_meanwhile(void *context, const struct change *change,
                                      UNUSED struct err *unused)
{
    struct dumped *dumped = context;
    dumped->puts += change->kind == CHANGE_PUT_JOB;
    if (change->kind != CHANGE_RETIRE_JOB || dumped->retirements++)
        return ERR_NONE;
    requeue_last_unfinished();
    const Job *added = invent(totals.next_job_id++, 0, JOB_STATE__FAILED);
    struct changes changes = {0};
    changes_put_job(&changes, added);
    changes_retire_job(&changes, added);
    commit(&changes);
    return ERR_NONE;
}

TEST(history_is_dumped_as_it_was_when_the_live_jobs_were)
{
    size_t count = attempts->len;
    struct dumped dumped = {0};
    assert_succeeds(transfer_dump(&place, change_meanwhile, &dumped, &(struct totals){0}, &err));
    assert_int_equal(dumped.puts, count);
    assert_int_equal(dumped.retirements, count - totals.live_jobs);
}

static void forget_attempt(struct job_key key)
{
    for (guint i = 0; i < attempts->len; i++) {
        const Job *job = attempts->pdata[i];
        if (job->id == key.id && job->attempt == key.attempt)
            g_ptr_array_remove_index(attempts, i);
    }
}

TEST(what_is_archived_leaves_the_summaries)
{
    atomic_bool given_up = false;
    struct expiry *expiry =
        expiry_new(&place, place.folder, (struct expiry_terms){LAST_ID * INT64_C(50)}, &given_up);
    size_t before = attempts->len;
    assert_succeeds(expiry_archive(expiry, &err));
    while (expiry_has_deletions(expiry)) {
        struct changes changes = {0};
        expiry_take_deletions(expiry, &changes);
        for (size_t i = 0; i < changes.count; i++)
            forget_attempt(changes.items[i].job);
        commit(&changes);
    }
    expiry_free(expiry);
    assert_in_range(attempts->len, before / 2, before * 3 / 4);
    ListHistory query = LIST_HISTORY__INIT;
    query.every_attempt = true;
    assert_int_equal(check_search((struct history_wish){&query}), attempts->len);
}

static void alter(struct statement statement)
{
    struct database *db = store->db;
    assert_succeeds(db->driver->begin(db, &err));
    assert_succeeds(db->driver->send(db, statement, &err));
    assert_succeeds(db->driver->commit(db, &err));
}

TEST(an_altered_summary_hides_no_job_in_silence)
{
    static const char no_bits[4096];
    uint32_t uid = 1;
    JobFilter filter = JOB_FILTER__INIT;
    filter.uids = &uid;
    filter.n_uids = 1;
    ListHistory query = LIST_HISTORY__INIT;
    query.filter = &filter;
    alter(STATEMENT("UPDATE summaries SET sieve = $1",
                    BYTES(((struct bytes){no_bits, sizeof no_bits}))));
    assert_true(check_search((struct history_wish){&query}) > 0);

    alter(BARE("UPDATE gists SET checksum = 0 WHERE key % 16 = 2"));
    assert_true(check_search((struct history_wish){&query}) > 0);
    uid = 2;
    struct history *history = NULL;
    assert_succeeds(history_open(&place, (struct history_wish){&query}, &history, &err));
    struct err err = {0};
    for (Job *job = NULL; !history_next(history, &arena, &job, &err) && job;)
        continue;
    history_close(history);
    assert_int_equal(err.code, ERR_DAMAGED);
    assert_contains(err.message, "a backup and a restore make it anew");
}

static int set_up(UNUSED void **state)
{
    place = store_place_at(g_dir_make_tmp("drover-search-XXXXXX", NULL), place.database);
    dice = g_rand_new_with_seed(place.database ? 2 : 1);
    attempts = g_ptr_array_new();
    totals = (struct totals){0};
    assert_succeeds(store_open(&place, &store, &err));
    fill();
    return 0;
}

static int tear_down(UNUSED void **state)
{
    store_close(store);
    g_rand_free(dice);
    g_ptr_array_unref(attempts);
    arena_free(&arena);
    g_autofree char *folder = (char *)place.folder;
    g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);
    for (const char *name = NULL; (name = g_dir_read_name(files));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        g_remove(path);
    }
    return g_rmdir(folder);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_search_finds_what_a_walk_through_all_jobs_does),
        cmocka_unit_test(a_narrow_search_reads_few_gists_and_records),
        cmocka_unit_test(a_block_that_is_summarised_in_parts_gives_each_job_once),
        cmocka_unit_test(gists_add_up_as_their_jobs_do),
        cmocka_unit_test(a_job_that_is_requeued_amid_a_search_does_not_look_finished),
        cmocka_unit_test(history_is_dumped_as_it_was_when_the_live_jobs_were),
        cmocka_unit_test(what_is_archived_leaves_the_summaries),
        cmocka_unit_test(an_altered_summary_hides_no_job_in_silence),
    };
    int failures = cmocka_run_group_tests(tests, set_up, tear_down);
    place.database = postgres_server_start();
    if (!place.database)
        return failures;
    failures += cmocka_run_group_tests(tests, set_up, tear_down);
    postgres_server_stop();
    return failures;
}
