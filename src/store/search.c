#include "store/search.h"

#include "base/compare.h"
#include "base/sorting.h"
#include "store/gist.h"
#include "store/rows.h"
#include "store/sieve.h"
#include "store/summary.h"

enum {
    MOST_USERS_SOUGHT_APART = 8,
    IDS_IN_A_BLOCK = 1 << (BLOCK_BITS - ATTEMPT_BITS),
};

/* A later attempt is found whatever it is like, since it hides the earlier ones. */
#define IS_LATER_ATTEMPT "(loose.key & ((1 << " G_STRINGIFY(ATTEMPT_BITS) ") - 1)) <> 0"
#define LOOSE_MATCHES \
    "loose.submit_ms <= $2 AND ((stage >= $3 AND (marks & $4) = $5) OR " IS_LATER_ATTEMPT ")" \
    " AND (stage = " STAGE_WAITING " OR 1 = (SELECT 1 FROM jobs WHERE jobs.key = loose.key" \
    "  AND end_ms >= $1 AND ((($6 >> CAST(state AS int)) & 1) = 1 OR " IS_LATER_ATTEMPT ")))"

/* Numbers in the order in which they are taken. */
struct line {
    GArray *numbers;
    guint next;
};

struct search {
    struct history_wish wish;
    GHashTable *uids;   /* NULL for everyone's */
    struct line loose;  /* keys */
    struct line blocks; /* whose summaries may match */
    uint32_t shelves;   /* of each summary, those that have the users' gists */
    struct buf run;     /* the gists of the block in hand */
    struct gist_reader *reader;
};

static int64_t until_ms(const ListHistory *query)
{
    return rows_end_ms(query->until_ms);
}

static bool wants_user(const struct search *search, int64_t uid)
{
    return !search->uids || g_hash_table_contains(search->uids, GUINT_TO_POINTER(uid));
}

static bool is_below_bound(const struct history_wish *wish, int64_t key)
{
    return !wish->below_id || rows_key_id(key) < wish->below_id;
}

static enum err_code take_loose(void *context, const struct datum *row, UNUSED struct err *err)
{
    struct search *search = context;
    if (wants_user(search, row[1].number) && is_below_bound(&search->wish, row[0].number))
        g_array_append_vals(search->loose.numbers, &row[0].number, 1);
    return ERR_NONE;
}

/* The bits on which the hashes of all the names agree. */
static uint32_t common_bits(char *const *names, size_t count, uint32_t *hash)
{
    uint32_t common = count ? UINT32_MAX : 0;
    *hash = count ? changes_hash_name(names[0]) : 0;
    for (size_t i = 1; i < count; i++)
        common &= ~(*hash ^ changes_hash_name(names[i]));
    return common;
}

static enum err_code find_loose(struct search *search, struct database *db, const JobFilter *filter,
                                struct err *err)
{
    static const char everyones[] = "SELECT key, uid FROM loose_jobs loose WHERE " LOOSE_MATCHES;
    static const char one_users[] =
        "WITH RECURSIVE blocks (number) AS (SELECT min(block) FROM loose_jobs UNION ALL"
        "  SELECT (SELECT min(block) FROM loose_jobs WHERE block > number) FROM blocks"
        "  WHERE number IS NOT NULL)"
        " SELECT key, uid FROM blocks CROSS JOIN loose_jobs loose"
        " WHERE block = blocks.number AND uid = $7 AND " LOOSE_MATCHES;
    const ListHistory *query = search->wish.query;
    uint32_t states = filter->n_states ? 0 : UINT32_MAX;
    for (size_t i = 0; i < filter->n_states; i++)
        states |= (uint32_t)filter->states[i] < 32 ? 1U << filter->states[i] : 0;
    bool skips_waiting =
        query->skips_waiting || *filter->nodes || !(states & 1U << JOB_STATE__PENDING);
    struct job_key value = {0};
    struct job_key common = {
        .account_hash = common_bits(filter->accounts, filter->n_accounts, &value.account_hash),
        .name_hash = common_bits(filter->names, filter->n_names, &value.name_hash)};
    int64_t mask = rows_marks(&common);
    struct datum values[] = {NUMBER(query->since_ms),
                             NUMBER(until_ms(query)),
                             NUMBER(skips_waiting),
                             NUMBER(mask),
                             NUMBER(rows_marks(&value) & mask),
                             NUMBER(states),
                             {0}};
    size_t last = COUNT_OF(values) - 1;
    if (!filter->n_uids || filter->n_uids > MOST_USERS_SOUGHT_APART)
        return database_select(db, (struct statement){everyones, values, last}, take_loose, search,
                               err);
    for (size_t i = 0; i < filter->n_uids; i++) {
        values[last] = NUMBER(filter->uids[i]);
        TRY(database_select(db, (struct statement){one_users, values, last + 1}, take_loose, search,
                            err));
    }
    return ERR_NONE;
}

struct sifting {
    struct search *search;
    const struct sieve_test *test;
};

/* A sieve that was altered rules nothing out. */
static enum err_code take_block(void *context, const struct datum *row, UNUSED struct err *err)
{
    const struct sifting *sifting = context;
    if (is_below_bound(&sifting->search->wish, row[0].number << BLOCK_BITS) &&
        (!sifting->test || sieve_may_match(row[COLUMN_BODY].bytes, sifting->test) ||
         !rows_is_whole(row, (struct bytes){0})))
        g_array_append_vals(sifting->search->blocks.numbers, &row[0].number, 1);
    return ERR_NONE;
}

static enum err_code find_blocks(struct search *search, struct database *db,
                                 const JobFilter *filter, struct err *err)
{
#define IN_PERIOD " FROM summaries WHERE last_end_ms >= $1 AND first_submit_ms <= $2"
    static const char bare[] = "SELECT block" IN_PERIOD;
    static const char with_sieves[] = "SELECT block, sieve, checksum" IN_PERIOD;
    const ListHistory *query = search->wish.query;
    AUTO_SIEVE_TEST struct sieve_test test = {0};
    TRY(sieve_test_init(&test, filter, err));
    bool sifts = sieve_test_asks_anything(&test);
    return database_select(
        db, STATEMENT(sifts ? with_sieves : bare, NUMBER(query->since_ms), NUMBER(until_ms(query))),
        take_block, &(struct sifting){search, sifts ? &test : NULL}, err);
}

static int compare_descending(const void *left, const void *right)
{
    return compare_int64(right, left);
}

enum err_code search_new(struct database *db, const struct history_wish *wish,
                         struct search **search, struct err *err)
{
    static const JobFilter everything = JOB_FILTER__INIT;
    const JobFilter *filter = wish->query->filter ? wish->query->filter : &everything;
    struct search *made = xmalloc(sizeof *made);
    *made = (struct search){*wish,
                            filter->n_uids ? g_hash_table_new(NULL, NULL) : NULL,
                            {g_array_new(false, false, sizeof(int64_t))},
                            {g_array_new(false, false, sizeof(int64_t))},
                            filter->n_uids ? 0 : SUMMARY_ALL_SHELVES,
                            .reader = gist_reader_new()};
    for (size_t i = 0; i < filter->n_uids; i++) {
        g_hash_table_add(made->uids, GUINT_TO_POINTER(filter->uids[i]));
        made->shelves |= summary_shelf_of(filter->uids[i]);
    }
    /* In this order, an attempt that goes into a summary meanwhile is found twice, not missed. */
    if (find_loose(made, db, filter, err) || find_blocks(made, db, filter, err)) {
        search_free(made);
        return err->code;
    }
    GCompareFunc order = wish->descending ? compare_descending : compare_int64;
    g_array_sort(made->loose.numbers, order);
    g_array_sort(made->blocks.numbers, order);
    *search = made;
    return ERR_NONE;
}

void search_free(struct search *search)
{
    if (!search)
        return;
    g_clear_pointer(&search->uids, g_hash_table_destroy);
    g_array_unref(search->loose.numbers);
    g_array_unref(search->blocks.numbers);
    buf_free(&search->run);
    gist_reader_free(search->reader);
    free(search);
}

/* -1 at its end. */
static int64_t first_of(const struct line *line)
{
    return line->next < line->numbers->len ? g_array_index(line->numbers, int64_t, line->next) : -1;
}

static int64_t next_loose_block(const struct search *search)
{
    return first_of(&search->loose) < 0 ? -1 : first_of(&search->loose) >> BLOCK_BITS;
}

static int64_t next_block(const struct search *search)
{
    int64_t loose = next_loose_block(search);
    int64_t summarised = first_of(&search->blocks);
    return loose < 0 || summarised < 0 || search->wish.descending ? GREATER(loose, summarised)
                                                                  : LESSER(loose, summarised);
}

bool search_is_over(const struct search *search)
{
    return next_block(search) < 0;
}

static enum err_code add_summarised(struct search *search, struct database *db, int64_t block,
                                    GArray *gists, struct err *err)
{
    const ListHistory *query = search->wish.query;
    buf_truncate(&search->run, 0);
    TRY(summary_read(db, block, search->shelves, &search->run, err));
    struct bytes run = {search->run.data, search->run.len};
    for (struct gist gist; gist_next(&run, &gist);)
        if (rows_end_ms(gist.end_ms) >= query->since_ms && gist.submit_ms <= until_ms(query) &&
            wants_user(search, gist.uid) && is_below_bound(&search->wish, gist.key))
            g_array_append_val(gists, gist);
    return ERR_NONE;
}

static int compare_gists(const void *left, const void *right)
{
    return COMPARE(((const struct gist *)left)->key, ((const struct gist *)right)->key);
}

/* Counting them by id leaves a sort nothing to do, but for a job's attempts that lay apart. */
static void order_gists(GArray *gists)
{
    struct gist *all = (struct gist *)gists->data;
    if (gists->len > IDS_IN_A_BLOCK / 8) {
        guint places[IDS_IN_A_BLOCK + 1] = {0};
        g_autofree struct gist *copies = g_memdup2(all, gists->len * sizeof *all);
        for (guint i = 0; i < gists->len; i++)
            places[rows_key_id(all[i].key) % IDS_IN_A_BLOCK + 1]++;
        for (size_t id = 1; id < IDS_IN_A_BLOCK; id++)
            places[id] += places[id - 1];
        for (guint i = 0; i < gists->len; i++)
            all[places[rows_key_id(copies[i].key) % IDS_IN_A_BLOCK]++] = copies[i];
    }
    sort_unless_sorted(all, gists->len, sizeof *all, compare_gists);
}

static bool hides(const ListHistory *query, int64_t later, int64_t key)
{
    return query->every_attempt ? later == key : rows_key_id(later) == rows_key_id(key);
}

static bool needs_record(struct search *search, const struct gist *gist)
{
    const Job *job = search->wish.sift ? gist_read(search->reader, gist) : NULL;
    return !job || search->wish.sift(search->wish.context, job);
}

enum err_code search_next(struct search *search, struct database *db, GArray *keys, struct err *err)
{
    int64_t block = next_block(search);
    g_autoptr(GArray) gists = g_array_new(false, false, sizeof(struct gist));
    if (first_of(&search->blocks) == block) {
        search->blocks.next++;
        TRY(add_summarised(search, db, block, gists, err));
    }
    for (; next_loose_block(search) == block; search->loose.next++)
        g_array_append_vals(gists, &(struct gist){first_of(&search->loose)}, 1);
    order_gists(gists);
    const struct gist *all = (const struct gist *)gists->data;
    for (guint turn = 0; turn < gists->len; turn++) {
        guint i = search->wish.descending ? gists->len - 1 - turn : turn;
        if ((i + 1 == gists->len || !hides(search->wish.query, all[i + 1].key, all[i].key)) &&
            needs_record(search, &all[i]))
            g_array_append_vals(keys, &all[i].key, 1);
    }
    return ERR_NONE;
}

static void put_in_order(const struct history_wish *wish, GArray *keys)
{
    g_array_sort(keys, compare_int64);
    int64_t *key = (int64_t *)keys->data;
    guint kept = 0;
    for (guint i = 0; i < keys->len; i++)
        if ((i + 1 == keys->len || !hides(wish->query, key[i + 1], key[i])) &&
            is_below_bound(wish, key[i]))
            key[kept++] = key[i];
    g_array_set_size(keys, kept);
    if (wish->descending)
        g_array_sort(keys, compare_descending);
}

enum err_code search_by_id(struct database *db, const struct history_wish *wish, GArray *keys,
                           uint64_t *least_unknown_id, struct err *err)
{
    static const char sql[] = "SELECT key FROM jobs WHERE array_id = $3 AND " JOB_IS_IN_PERIOD
                              " UNION ALL SELECT key FROM jobs"
                              " WHERE key >= $4 AND key < $5 AND " JOB_IS_IN_PERIOD;
    g_autoptr(GHashTable) seen = g_hash_table_new(g_int64_hash, g_int64_equal);
    const ListHistory *query = wish->query;
    *least_unknown_id = 0;
    for (size_t i = 0; i < query->filter->n_jobs; i++) {
        uint64_t *id = &query->filter->jobs[i]->id;
        if (*id >= LARGEST_JOB_ID || !g_hash_table_add(seen, id))
            continue;
        guint found = keys->len;
        TRY(database_numbers(db,
                             STATEMENT(sql, NUMBER(query->since_ms), NUMBER(until_ms(query)),
                                       NUMBER(*id), NUMBER(rows_job_key(*id, 0)),
                                       NUMBER(rows_job_key(*id + 1, 0))),
                             keys, err));
        if (found == keys->len && (!*least_unknown_id || *id < *least_unknown_id))
            *least_unknown_id = *id;
    }
    put_in_order(wish, keys);
    return ERR_NONE;
}
