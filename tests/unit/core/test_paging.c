#include "asks.h"
#include "base/indexset.h"
#include "core/listing/listing.h"
#include "model/job.h"
#include "model/wire.h"

#define SITE \
    "cluster: rig\nnodes: [{names: 'n[1-2]', cpus: 4, memory: 4G}]\n" \
    "partitions: [{name: a, nodes: n1, default: true}, {name: b, nodes: n2}]\n"

/* A whole listing; `pieces` may be NULL. */
static JobList *list(struct rig *rig, JobFilter *filter, PageWish *wish, size_t *pieces)
{
    ListJobs asked = LIST_JOBS__INIT;
    asked.filter = filter;
    asked.page = wish;
    asked.brief = true;
    JobList *all = wire_new(&rig->arena, &job_list__descriptor);
    struct listing *listing = NULL;
    struct err err;
    for (bool more = !listing_new(rig->core, &asked, &listing, &err); more;) {
        AUTO_ARENA struct arena arena = {0};
        const Reply *piece = listing_next(listing, rig->core, &arena);
        for (size_t i = 0; i < piece->job_list->n_jobs; i++)
            ARENA_PUSH(&rig->arena, all->jobs, all->n_jobs,
                       wire_copy(&rig->arena, piece->job_list->jobs[i]));
        all->page = wire_copy(&rig->arena, piece->job_list->page);
        more = piece->more;
        if (pieces)
            ++*pieces;
    }
    listing_free(listing);
    return all;
}

static int compare_by(const void *left, const void *right, void *context)
{
    const PageWish *wish = context;
    const Job *a = *(Job *const *)(wish->descending ? right : left);
    const Job *b = *(Job *const *)(wish->descending ? left : right);
    const int orders[] = {
        [PAGE_WISH__KEY__NAME] = strcasecmp(a->request->name, b->request->name),
        [PAGE_WISH__KEY__USER] = strcmp(a->owner->user_name, b->owner->user_name),
        [PAGE_WISH__KEY__STATE] = COMPARE(a->state, b->state),
        [PAGE_WISH__KEY__PARTITION] =
            strcmp(a->placement ? a->placement->partition : a->request->resources->partitions[0],
                   b->placement ? b->placement->partition : b->request->resources->partitions[0]),
        [PAGE_WISH__KEY__PRIORITY] =
            a->priority == b->priority ? COMPARE(b->id, a->id) : COMPARE(a->priority, b->priority),
        [PAGE_WISH__KEY__STARTED] =
            COMPARE(a->placement ? a->start_ms : 0, b->placement ? b->start_ms : 0),
        [PAGE_WISH__KEY__CPUS] = COMPARE(job_size(a).cpus, job_size(b).cpus),
        [PAGE_WISH__KEY__TIME_LIMIT] =
            COMPARE(time_rank(a->request->time_limit_s), time_rank(b->request->time_limit_s)),
    };
    return orders[wish->key] ? orders[wish->key] : COMPARE(a->id, b->id);
}

static void check_pages(struct rig *rig, JobFilter *filter, PageWish wish)
{
    JobList *expected = list(rig, filter, NULL, NULL);
    if (expected->n_jobs > 1)
        qsort_r(expected->jobs, expected->n_jobs, sizeof(Job *), compare_by, &wish);
    JobFilter any_state = *filter;
    any_state.n_states = 0;
    const JobList *counted = list(rig, &any_state, NULL, NULL);
    uint64_t counts[JOB_STATE__PREEMPTED + 1] = {0};
    for (size_t i = 0; i < counted->n_jobs; i++) {
        const Job *job = counted->jobs[i];
        counts[job->state] += job->array ? indexset_count_listed(job->array->tasks) : 1;
    }

    size_t seen = 0;
    do {
        const JobList *page = list(rig, filter, &wish, NULL);
        assert_int_equal(page->n_jobs, LESSER(wish.limit, expected->n_jobs - seen));
        for (size_t i = 0; i < page->n_jobs; i++)
            assert_int_equal(page->jobs[i]->id, expected->jobs[seen++]->id);
        if (!page->page)
            break; /* the job that it names is gone */
        assert_int_equal(page->page->total, expected->n_jobs);
        assert_memory_equal(page->page->by_state, counts, sizeof counts);
        wish.after = page->page->next;
        assert_int_equal(wish.after != NULL, seen < expected->n_jobs);
    } while (wish.after);
    assert_int_equal(seen, expected->n_jobs);
}

#define PICK(rand, ...) \
    ((char *[]){__VA_ARGS__})[g_rand_int_range(rand, 0, COUNT_OF(((char *[]){__VA_ARGS__})))]
#define ONE_IN(rand, count) (g_rand_int_range(rand, 0, count) == 0)

static void stir(struct rig *rig, GRand *rand)
{
    char *job = arena_printf(&rig->arena, "%d", g_rand_int_range(rand, 1, 90));
    if (ONE_IN(rand, 2))
        SUBMIT(.who = ONE_IN(rand, 2) ? ALICE : BOB,
               .name = PICK(rand, "Fold", "fit", "b", "fold2"),
               .partitions = PICK(rand, "a", "b", "a,b"), .array = ONE_IN(rand, 9) ? "1-4" : NULL,
               .cpus = (uint32_t)g_rand_int_range(rand, 1, 4), .hold = ONE_IN(rand, 5),
               .account = PICK(rand, "x", "y"), .time_limit_s = ONE_IN(rand, 2) ? 0 : 60);
    else if (ONE_IN(rand, 3))
        TRY_UPDATE(ADMIN, job, PARTITIONS, 0, PICK(rand, "a", "b"));
    else if (ONE_IN(rand, 2))
        ask_act(rig, ADMIN, (JobAction)g_rand_int_range(rand, 0, JOB_ACTION__UPDATE), job, NULL);
    else
        rig_pass_ms(rig, 20000);
    const JobList *all = rig_list(rig->core, NULL, &rig->arena);
    for (size_t i = 0; i < all->n_jobs; i++) {
        const Job *it = all->jobs[i];
        if (it->state == JOB_STATE__COMPLETING ||
            (it->state == JOB_STATE__RUNNING && ONE_IN(rand, 9)))
            rig_exit(rig,
                     it->array
                         ? arena_printf(&rig->arena, "%d_%s", (int)it->array->id, it->array->tasks)
                         : arena_printf(&rig->arena, "%d", (int)it->id),
                     0);
    }
}

RIG_TEST(pages_agree_with_the_whole_list_however_jobs_change)
{
    rig_crash(rig, SITE);
    rig_connect(rig);
    g_autoptr(GRand) rand = g_rand_new_with_seed(1);
    for (int round = 0; round < 300; round++) {
        stir(rig, rand);
        JobFilter filter = JOB_FILTER__INIT;
        filter.uids = (uint32_t[]){BOB};
        filter.n_uids = ONE_IN(rand, 3);
        filter.partitions = (char *[]){"b"};
        filter.n_partitions = ONE_IN(rand, 3);
        filter.accounts = (char *[]){"X"};
        filter.n_accounts = ONE_IN(rand, 4);
        filter.states = (JobState[]){JOB_STATE__PENDING, JOB_STATE__RUNNING};
        filter.n_states = (size_t)g_rand_int_range(rand, 0, 3);
        filter.search = PICK(rand, "", "", "", "OLD", "7");
        filter.jobs = (JobRef *[]){rig_ref("3", &rig->arena), rig_ref("12", &rig->arena)};
        filter.n_jobs = ONE_IN(rand, 9) ? 2 : 0;
        PageWish wish = PAGE_WISH__INIT;
        wish.limit = (uint32_t)g_rand_int_range(rand, 1, 12);
        wish.key = (PageWish__Key)(round % (PAGE_WISH__KEY__TIME_LIMIT + 1));
        wish.descending = ONE_IN(rand, 2);
        check_pages(rig, &filter, wish);
    }
}

RIG_TEST(a_long_queue_is_shelved_and_searched_in_slices_but_paged_in_one)
{
    rig->manual = true;
    for (int i = 0; i < 17000; i++)
        SUBMIT(.who = i % 2 ? ALICE : BOB, .name = i % 8000 == 7 ? "needle" : "hay", .hold = true);
    JobFilter filter = JOB_FILTER__INIT;
    PageWish wish = PAGE_WISH__INIT;
    wish.limit = 2;
    wish.descending = true;
    size_t pieces[3] = {0};
    assert_int_equal(list(rig, &filter, &wish, &pieces[0])->page->total, 17000);
    assert_int_equal(list(rig, &filter, &wish, &pieces[1])->jobs[1]->id, 16999);
    filter.search = "needle";
    const JobList *found = list(rig, &filter, &wish, &pieces[2]);
    assert_int_equal(found->page->total, 3);
    assert_int_equal(found->jobs[1]->id, 8008);
    assert_memory_equal(pieces, ((size_t[]){2, 1, 2}), sizeof pieces);
}

static const Reply *keep(struct rig *rig, enum who who, char *fingerprint, char *text)
{
    Receipt receipt = RECEIPT__INIT;
    receipt.body = (ProtobufCBinaryData){strlen(text), (uint8_t *)text};
    Call call = CALL__INIT;
    call.body_case = CALL__BODY_KEEP_RECEIPT;
    call.keep_receipt = &receipt;
    call.key = (ProtobufCBinaryData){3, (uint8_t *)"key"};
    call.fingerprint = (ProtobufCBinaryData){strlen(fingerprint), (uint8_t *)fingerprint};
    return rig_call(rig, who, call);
}

RIG_TEST(a_receipt_outlasts_a_crash_and_answers_only_its_own_request)
{
    assert_int_equal(keep(rig, ALICE, "other", "")->receipt->body.len, 0);
    assert_int_equal(keep(rig, ALICE, "one", "done")->receipt->body.len, 4);
    rig_crash(rig, NULL);
    assert_int_equal(keep(rig, ALICE, "one", "")->receipt->body.len, 4);
    assert_int_equal(reply_code(keep(rig, ALICE, "other", "")), ERR_KEY_REUSED);
    assert_int_equal(keep(rig, BOB, "one", "")->receipt->body.len, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pages_agree_with_the_whole_list_however_jobs_change),
        cmocka_unit_test(a_long_queue_is_shelved_and_searched_in_slices_but_paged_in_one),
        cmocka_unit_test(a_receipt_outlasts_a_crash_and_answers_only_its_own_request),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
