/* What keeps a long queue cheap, counted in work and not in time. */
#include "asks.h"
#include "core/jobs/interner.h"
#include "core/jobs/jobs.h"
#include "core/listing/listing.h"
#include "model/limits.h"
#include "model/unfolding.h"
#include "model/wire.h"

static char *folder_of(uint64_t id, struct arena *arena)
{
    g_autofree char *noise = g_compute_checksum_for_data(G_CHECKSUM_SHA512, (void *)&id, sizeof id);
    return arena_printf(arena, "/home/alice/project/%.*s", (int)(id % 128), noise);
}

static void submit_many(struct rig *rig, enum who who, int count)
{
    for (int i = 0; i < count; i++)
        SUBMIT(who, arena_printf(&rig->arena, "job%d", i), .hold = true);
}

RIG_TEST(jobs_share_a_request_and_keep_their_own_names_and_folders)
{
    submit_many(rig, ALICE, 200);
    for (uint64_t id = 1; id <= 200; id++) {
        const char *job = arena_printf(&rig->arena, "%d", (int)id);
        UPDATE(ALICE, job, WORK_FOLDER, 0, folder_of(id, &rig->arena));
        UPDATE(ALICE, job, COMMENT, 0, job);
    }
    for (int life = 0; life < 2; life++, rig_crash(rig, NULL)) {
        assert_int_equal(interner_count(rig->core->interner), 2); /* an owner and a request */
        JOBS_FOR_EACH (job, &rig->core->jobs) {
            const JobRequest *request = job_record(job, &rig->arena)->request;
            int id = (int)job->record.id;
            assert_string_equal(request->name, arena_printf(&rig->arena, "job%d", id - 1));
            assert_string_equal(request->comment, arena_printf(&rig->arena, "%d", id));
            assert_string_equal(request->batch->work_folder, folder_of(id, &rig->arena));
        }
    }
}

struct listed {
    JobList list;
    size_t pieces;
    size_t whole;
};

static struct listed list(struct rig *rig, JobFilter *filter, bool folded)
{
    ListJobs asked = LIST_JOBS__INIT;
    asked.filter = filter;
    asked.brief = true;
    asked.folded = folded;
    struct listing *listing = NULL;
    assert_succeeds(listing_new(rig->core, &asked, &listing, &err));
    struct listed all = {JOB_LIST__INIT};
    struct job_models models = {0};
    for (bool more = true; more; all.pieces++) {
        Reply *piece = wire_copy(&rig->arena, listing_next(listing, rig->core, &rig->arena));
        all.whole += piece->job_list->n_jobs;
        assert_true(unfold_jobs(piece->job_list, &models, &rig->arena));
        for (size_t i = 0; i < piece->job_list->n_jobs; i++)
            ARENA_PUSH(&rig->arena, all.list.jobs, all.list.n_jobs, piece->job_list->jobs[i]);
        more = piece->more;
    }
    listing_free(listing);
    return all;
}

/* Straight into the core, which is quicker than a call. */
static void load_copies(struct rig *rig, uint64_t of, int count)
{
    Job *record = job_record(job_find(rig->core, of), &rig->arena);
    for (int i = 0; i < count; i++) {
        record->id = rig->core->next_job_id++;
        job_index(rig->core, job_add(rig->core, record, NULL));
    }
}

RIG_TEST(a_folded_listing_is_the_plain_one_and_a_users_costs_only_their_jobs)
{
    for (int i = 0; i < 60; i++) {
        SUBMIT(i % 2 ? ALICE : BOB, arena_printf(&rig->arena, "job%d", i / 3), .hold = i % 5 == 4,
               .after = i == 30 ? "ok:1" : NULL, .array = i == 31 ? "1-3" : NULL, .cpus = 4);
        rig_pass_ms(rig, 7);
    }
    ACT(ADMIN, HOLD, "20");
    ACT(BOB, REQUEUE, "1");
    rig_exit(rig, "1", 0);
    load_copies(rig, 40, 13000);
    struct listed plain = list(rig, NULL, false);
    struct listed folded = list(rig, NULL, true);
    assert_int_equal(wire_compare(&plain.list, &folded.list), 0);
    assert_in_range(folded.whole, 1, 12);
    assert_in_range(folded.pieces, 2, plain.pieces / 5);

    JobFilter bobs = JOB_FILTER__INIT;
    ARENA_PUSH(&rig->arena, bobs.uids, bobs.n_uids, BOB);
    assert_int_equal(list(rig, &bobs, false).list.n_jobs, 30);
    assert_int_equal(list(rig, &bobs, false).pieces, 1);
    JobFilter running = JOB_FILTER__INIT;
    ARENA_PUSH(&rig->arena, running.states, running.n_states, JOB_STATE__RUNNING);
    assert_int_equal(list(rig, &running, false).list.n_jobs, 2);
    assert_int_equal(list(rig, &running, false).pieces, 1);
}

static const Acted *cancel_slice(struct rig *rig, ActionProgress *progress)
{
    ActOnJobs act = ACT_ON_JOBS__INIT;
    act.filter = wire_new(&rig->arena, &job_filter__descriptor);
    act.progress = progress;
    return rig_call(rig, ALICE, (Call){.body_case = CALL__BODY_ACT_ON_JOBS, .act_on_jobs = &act})
        ->acted;
}

RIG_TEST(a_cancel_in_slices_reaches_tasks_that_start_meanwhile_but_no_later_job)
{
    SUBMIT(ALICE, .array = "1-9", .cpus = 4);
    SUBMIT(ALICE, .hold = true);
    load_copies(rig, 4, 1500);
    const Acted *acted = cancel_slice(rig, wire_new(&rig->arena, &action_progress__descriptor));
    assert_int_equal(acted->job_count, 1000);
    assert_job("1_1", "RUNNING");
    rig_exit(rig, "1_1", 0);
    assert_job("1_3", "RUNNING");
    SUBMIT(ALICE, "later", .hold = true);
    assert_null(cancel_slice(rig, acted->progress)->progress);
    assert_job("1_3", "COMPLETING");
    JOBS_FOR_EACH (job, &rig->core->jobs)
        assert_int_equal(job->record.state == JOB_STATE__PENDING,
                         g_str_equal(job_name(job), "later"));
}

RIG_TEST(beyond_their_limit_the_earliest_ended_jobs_are_forgotten_sooner)
{
    SUBMIT(ALICE, .hold = true);
    ACT(ALICE, CANCEL, "1");
    rig_pass_ms(rig, 60000);
    SUBMIT(ALICE, .hold = true);
    ACT(ALICE, CANCEL, "2");
    rig->manual = true;
    load_copies(rig, 2, ENDED_JOBS_LISTED + 10);
    rig_work(rig);
    assert_null(job_find(rig->core, 1));
    assert_int_equal(rig->core->jobs.count, ENDED_JOBS_LISTED + 11);
    rig_pass_ms(rig, ENDED_JOBS_LISTED_AT_LEAST_S * INT64_C(1000));
    rig_work(rig);
    assert_int_equal(rig->core->jobs.count, ENDED_JOBS_LISTED);
}

RIG_TEST(a_live_core_forgets_a_crowd_of_ended_jobs_over_many_commits)
{
    enum {
        CROWD = 3000
    };
    SUBMIT(ALICE, .hold = true);
    ACT(ALICE, CANCEL, "1");
    rig->manual = true;
    load_copies(rig, 1, CROWD);
    rig_commit(rig);
    rig_commit(rig); /* an empty one, as on an idle controller */
    rig->core->sink.is_live = true;
    rig->now_ms += 2 * INT64_C(1000) * ENDED_JOBS_LISTED_S;
    core_set_time(rig->core, rig->now_ms);
    size_t commits = 0;
    for (size_t left = 0; (left = rig->core->jobs.count) > 0; commits++) {
        rig_work(rig); /* which also checks that it would not spin until the commit */
        assert_in_range(left - rig->core->jobs.count, 1, CROWD / 10);
        struct changes changes;
        core_take_changes(rig->core, &changes);
        changes_free(&changes);
    }
    assert_in_range(commits, 10, 20);
}

static ClusterInfo *list_cluster(struct rig *rig, bool folded, const char *nodes)
{
    ListCluster asked = LIST_CLUSTER__INIT;
    asked.folded = folded;
    asked.nodes = (char *)nodes;
    return rig_call(rig, ALICE,
                    (Call){.body_case = CALL__BODY_LIST_CLUSTER, .list_cluster = &asked})
        ->cluster;
}

RIG_TEST(folded_nodes_are_the_plain_ones)
{
    rig_crash(rig, "cluster: rig\nnodes: [{names: 'a[1-40]', cpus: 4, memory: 4G, features: [x]},\n"
                   "  {names: 'a[41-45]', cpus: 4, memory: 4G, features: [y]},\n"
                   "  {names: 'a[46-50]', cpus: 4, memory: 4G, features: [x]},\n"
                   "  {names: 'b0', cpus: 8, memory: 4G, gpus: {v100: 2}},\n"
                   "  {names: 'b[1-50]', cpus: 8, memory: 4G, gpus: {a100: 2}}]\n");
    rig_connect(rig);
    SUBMIT(ALICE, .nodes = 60, .cpus = 3);
    assert_int_equal(ask_act_on_nodes(rig, ADMIN, NODE_ACTION__DRAIN, "a[3,9,27]"), ERR_NONE);
    ClusterInfo *folded = list_cluster(rig, true, "");
    assert_int_equal(folded->n_nodes, 5);
    assert_true(unfold_nodes(folded, &rig->arena));
    assert_int_equal(wire_compare(folded, list_cluster(rig, false, "")), 0);

    const ClusterInfo *few = list_cluster(rig, false, "b7,nobody,a2");
    assert_int_equal(few->n_nodes, 2);
    assert_string_equal(few->nodes[few->partitions[0]->nodes[1]]->status->name, "b7");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(jobs_share_a_request_and_keep_their_own_names_and_folders),
        cmocka_unit_test(a_folded_listing_is_the_plain_one_and_a_users_costs_only_their_jobs),
        cmocka_unit_test(a_cancel_in_slices_reaches_tasks_that_start_meanwhile_but_no_later_job),
        cmocka_unit_test(beyond_their_limit_the_earliest_ended_jobs_are_forgotten_sooner),
        cmocka_unit_test(a_live_core_forgets_a_crowd_of_ended_jobs_over_many_commits),
        cmocka_unit_test(folded_nodes_are_the_plain_ones),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
