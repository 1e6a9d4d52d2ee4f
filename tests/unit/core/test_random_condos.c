/* Seeded properties of preemption, judged by arithmetic that shares nothing with the scheduler. */
#include <inttypes.h>

#include "asks.h"
#include "core/state.h"
#include "model/job.h"

enum {
    NODE_COUNT = 4,
    HOME_NODES = 3, /* the first; they are alice's and carol's, and the last is bob's */
    NODE_CPUS = 4,
    NODE_MIB = 4096,
    MOST_GUESTS = 9,
};

struct terms_of_stay {
    const char *mode;
    int64_t min_run_ms;
    int64_t grace_ms;
};

struct room {
    int64_t cpus[NODE_COUNT];
    int64_t mib[NODE_COUNT];
};

static int roll(GRand *dice, int least, int most)
{
    return g_rand_int_range(dice, least, most + 1);
}

static struct terms_of_stay open_site(struct rig *rig, GRand *dice)
{
    static const char *const modes[] = {"requeue", "suspend", "cancel"};
    struct terms_of_stay terms = {modes[roll(dice, 0, 2)], roll(dice, 0, 1) * INT64_C(60000),
                                  roll(dice, 0, 1) * INT64_C(20000)};
    char *rule =
        arena_printf(&rig->arena, "preempt: %s, min_run: %" PRId64 "s, grace: %" PRId64 "s",
                     terms.mode, terms.min_run_ms / 1000, terms.grace_ms / 1000);
    rig_crash(rig, arena_printf(&rig->arena,
                                "nodes: [{names: 'n[0-3]', cpus: 4, memory: 4G}]\n"
                                "scheduling: {policy: easy}\n"
                                "partitions: [{name: idle, nodes: all, guest: true}]\n"
                                "condos: [{name: a, nodes: 'n[0-2]', users: [alice, carol], %s},\n"
                                "         {name: b, nodes: n3, users: bob, %s}]\n",
                                rule, rule));
    rig_connect(rig);
    return terms;
}

static struct submission random_job(GRand *dice, enum who who, const char *partition, int widest)
{
    return (struct submission){who, .partitions = partition,
                               .nodes = (uint32_t)(roll(dice, 0, 2) ? 1 : roll(dice, 1, widest)),
                               .cpus = (uint32_t)roll(dice, 1, NODE_CPUS),
                               .memory_mib = (uint64_t)roll(dice, 1, 6) * 400};
}

static int node_of(const Share *share)
{
    return share->node[1] - '0';
}

static void take(struct room *room, const Job *job, bool with_cpus)
{
    for (size_t i = 0; i < job->placement->n_shares; i++) {
        const Share *share = job->placement->shares[i];
        room->cpus[node_of(share)] += with_cpus && !share->ended ? share->cpus : 0;
        room->mib[node_of(share)] += share->ended ? 0 : (int64_t)share->memory_mib;
    }
}

static bool fits_at_home(const struct room *used, const Job *job)
{
    const Chunk *chunk = job->request->resources->chunks[0];
    bool is_bobs = job->owner->uid == BOB;
    uint32_t count = 0;
    for (int n = is_bobs ? HOME_NODES : 0; n < (is_bobs ? NODE_COUNT : HOME_NODES); n++)
        count += used->cpus[n] + chunk->cpus_per_task <= NODE_CPUS &&
                 used->mib[n] + (int64_t)chunk->memory_mib <= NODE_MIB;
    return count >= chunk->min_nodes;
}

/* The last task of an array has the array's id, which alone would name them all. */
static char *name_of(const Job *job, struct arena *arena)
{
    return job->array ? arena_printf(arena, "%" PRIu64 "_%ld", job->array->id,
                                     strtol(job->array->tasks, NULL, 10))
                      : arena_printf(arena, "%" PRIu64, job->id);
}

/* Does what the nodes would: ends whatever was told to stop. */
static void obey(struct rig *rig)
{
    for (bool any = true; any;) {
        AUTO_ARENA struct arena arena = {0};
        const JobList *all = rig_list(rig->core, NULL, &arena);
        any = false;
        for (size_t i = 0; !any && i < all->n_jobs; i++) {
            any = all->jobs[i]->state == JOB_STATE__COMPLETING;
            if (any)
                rig_end(rig, name_of(all->jobs[i], &arena), END_CAUSE__STOPPED, 0);
        }
    }
}

/* Time moves only to when the core asks to be woken, so a missing wake shows as a long wait. */
static void pass_at_most(struct rig *rig, int64_t duration_ms)
{
    int64_t wake_ms = core_next_wake_ms(rig->core);
    rig_pass_ms(rig, wake_ms ? CLAMP(wake_ms - rig->now_ms, 1, duration_ms) : duration_ms);
    obey(rig);
}

struct episode {
    const Job *guests[MOST_GUESTS];
    size_t count;
    const Job *owner;
};

/* Each is a set of the guests. */
static bool fits_without(const struct episode *episode, unsigned gone, unsigned paused)
{
    struct room used = {0};
    for (size_t i = 0; i < episode->count; i++)
        if (!(gone >> i & 1))
            take(&used, episode->guests[i], !(paused >> i & 1));
    return fits_at_home(&used, episode->owner);
}

static int64_t loss_of(const struct episode *episode, unsigned gone, int64_t at_ms)
{
    int64_t loss = 0;
    for (size_t i = 0; i < episode->count; i++)
        if (gone >> i & 1)
            loss +=
                (int64_t)job_size(episode->guests[i]).cpus * (at_ms - episode->guests[i]->start_ms);
    return loss;
}

static const Job *job_now(struct rig *rig, uint64_t id)
{
    return rig_job(rig, arena_printf(&rig->arena, "%" PRIu64, id));
}

static void fill_with_guests(struct rig *rig, GRand *dice, struct episode *episode)
{
    for (int i = 0; i < MOST_GUESTS; i++) {
        uint64_t id = ask_submit(rig, random_job(dice, DAVE, "idle", 2))->submitted->job_id;
        if (job_now(rig, id)->state == JOB_STATE__RUNNING)
            episode->guests[episode->count++] = job_now(rig, id);
        else
            ACT(DAVE, CANCEL, arena_printf(&rig->arena, "%" PRIu64, id));
        rig_pass_ms(rig, roll(dice, 1, 15) * INT64_C(1000));
    }
}

/* Gives how many victims there were. */
static int play_episode(struct rig *rig, GRand *dice)
{
    struct terms_of_stay terms = open_site(rig, dice);
    struct episode episode = {0};
    fill_with_guests(rig, dice, &episode);
    int64_t asked_ms = rig->now_ms;
    struct submission wanted = random_job(dice, ALICE, "a", HOME_NODES);
    wanted.test_only = true;
    int64_t foreseen_ms = ask_submit(rig, wanted)->submitted->start_ms;
    wanted.test_only = false;
    uint64_t id = ask_submit(rig, wanted)->submitted->job_id;
    obey(rig);
    while (!(episode.owner = job_now(rig, id))->start_ms && rig->now_ms < asked_ms + 500000)
        pass_at_most(rig, 500000);
    assert_in_range(episode.owner->start_ms, asked_ms,
                    asked_ms + terms.min_run_ms + terms.grace_ms);
    assert_int_equal(episode.owner->start_ms, foreseen_ms);

    unsigned gone = 0;
    unsigned paused = 0;
    unsigned unprotected = 0;
    for (size_t i = 0; i < episode.count; i++) {
        const Job *guest = job_now(rig, episode.guests[i]->id);
        const Preemption *told = guest->preemption ? guest->preemption : guest->last_preemption;
        int64_t free_ms = episode.guests[i]->start_ms + terms.min_run_ms;
        unprotected |= (unsigned)(free_ms <= rig->now_ms - terms.grace_ms) << i;
        if (!told)
            continue;
        assert_true(told->carried_out && told->for_job == id && told->notice_ms >= free_ms);
        assert_int_equal(told->due_ms - told->notice_ms, terms.grace_ms);
        *(guest->state == JOB_STATE__SUSPENDED ? &paused : &gone) |= 1U << i;
    }
    unsigned may_pause = g_str_equal(terms.mode, "suspend") ? unprotected : 0;
    assert_true(fits_without(&episode, gone, paused));
    for (size_t i = 0; i < episode.count; i++) {
        unsigned one = 1U << i;
        if ((gone | paused) & one)
            assert_false(fits_without(&episode, gone & ~one, paused & ~one));
        if (gone & may_pause & one)
            assert_false(fits_without(&episode, gone & ~one, paused | one));
    }
    for (unsigned other = 0; other < 1U << episode.count; other++)
        if (!(other & ~unprotected) && fits_without(&episode, other, may_pause))
            assert_true(loss_of(&episode, gone, rig->now_ms) <=
                        loss_of(&episode, other, rig->now_ms) + MOST_GUESTS);
    return __builtin_popcount(gone | paused);
}

TEST(every_victim_is_needed_and_no_other_choice_loses_less)
{
    int victims = 0;
    for (uint32_t seed = 1; seed <= 150; seed++) {
        g_autoptr(GRand) dice = g_rand_new_with_seed(seed);
        struct rig *rig = rig_new();
        victims += play_episode(rig, dice);
        rig_free(rig);
    }
    assert_true(victims > 150);
}

/* The oldest waiting job of a condo's owners, and since when only guests have been in its way. */
struct vigil {
    uint64_t id;
    int64_t since_ms;
};

static bool is_at_home(const Job *job, const Share *share)
{
    return job->owner->uid != DAVE && (job->owner->uid == BOB) == (node_of(share) == HOME_NODES);
}

static void count_use(const Job *job, struct room *all, struct room *owners)
{
    take(all, job, !job->suspend_ms);
    size_t homes = 0;
    for (size_t i = 0; i < job->placement->n_shares; i++) {
        const Share *share = job->placement->shares[i];
        assert_int_equal(share->as_guest, !is_at_home(job, share));
        homes += !share->as_guest;
        owners->cpus[node_of(share)] += share->as_guest ? 0 : share->cpus;
        owners->mib[node_of(share)] += share->as_guest ? 0 : (int64_t)share->memory_mib;
    }
    if (homes == job->placement->n_shares)
        assert_null(job->preemption);
}

/* Gives how many owners are waiting on guests alone. */
static int watch(struct rig *rig, struct terms_of_stay terms, struct vigil *vigils)
{
    AUTO_ARENA struct arena arena = {0};
    const JobList *list = rig_list(rig->core, NULL, &arena);
    struct room all = {0};
    struct room owners = {0};
    const Job *oldest[2] = {0};
    for (size_t i = 0; i < list->n_jobs; i++) {
        const Job *job = list->jobs[i];
        const Job **first = &oldest[job->owner->uid == BOB];
        bool could_be_home = fits_at_home(&(struct room){0}, job);
        if (job_state_is_active(job->state))
            count_use(job, &all, &owners);
        else if (job->state == JOB_STATE__PENDING && job->owner->uid != DAVE && could_be_home &&
                 (!*first || job->id < (*first)->id))
            *first = job;
    }
    for (int n = 0; n < NODE_COUNT; n++)
        assert_true(all.cpus[n] <= NODE_CPUS && all.mib[n] <= NODE_MIB);
    int waiting = 0;
    for (int c = 0; c < 2; c++) {
        uint64_t id = oldest[c] && fits_at_home(&owners, oldest[c]) ? oldest[c]->id : 0;
        if (!id || id != vigils[c].id)
            vigils[c] = (struct vigil){id, rig->now_ms};
        if (id && rig->now_ms - vigils[c].since_ms >= terms.min_run_ms + terms.grace_ms)
            fail_msg("job %" PRIu64 " has waited on guests since %" PRId64 " ms ago", id,
                     rig->now_ms - vigils[c].since_ms);
        waiting += id != 0;
    }
    return waiting;
}

static void end_some_job(struct rig *rig, GRand *dice, bool by_cancelling)
{
    AUTO_ARENA struct arena arena = {0};
    const JobList *list = rig_list(rig->core, NULL, &arena);
    for (size_t tries = 0; tries < list->n_jobs; tries++) {
        const Job *job = list->jobs[roll(dice, 0, (int)list->n_jobs - 1)];
        char *id = name_of(job, &arena);
        if (by_cancelling ? job_state_is_final(job->state) : job->state != JOB_STATE__RUNNING)
            continue;
        if (by_cancelling)
            ACT(ADMIN, CANCEL, id);
        else
            rig_exit(rig, id, 0);
        return;
    }
}

/* With half of the seeds every round is long, as on a large site, and every slice is one step. */
static void set_pace(struct rig *rig, uint32_t seed)
{
    if (seed % 2 == 0)
        queue_set_pace(rig->core->queue, (struct pace){1, 1, 0, 1});
}

static void do_something(struct rig *rig, GRand *dice)
{
    static const struct {
        enum who who;
        const char *partition;
        int widest;
    } askers[] = {{DAVE, "idle", 4},  {DAVE, "idle", 1}, {DAVE, "idle", 1}, {ALICE, "a", 3},
                  {CAROL, "idle", 4}, {BOB, "b", 1},     {BOB, "idle", 2}};
    int choice = roll(dice, 0, 19);
    if (choice < (int)COUNT_OF(askers)) {
        struct submission job =
            random_job(dice, askers[choice].who, askers[choice].partition, askers[choice].widest);
        job.time_limit_s = roll(dice, 0, 3) * INT64_C(10000);
        job.no_requeue = roll(dice, 0, 5) == 0;
        job.test_only = roll(dice, 0, 9) == 0;
        assert_int_equal(reply_code(ask_submit(rig, job)), ERR_NONE);
    } else if (choice < 14) {
        end_some_job(rig, dice, choice == 13);
    } else if (choice == 14) {
        rig_crash(rig, NULL);
        rig_connect(rig);
    } else {
        pass_at_most(rig, roll(dice, 1, 60) * INT64_C(1000));
    }
    obey(rig);
}

TEST(no_owner_waits_on_a_guest_beyond_min_run_and_grace)
{
    int waits = 0;
    for (uint32_t seed = 1; seed <= 25; seed++) {
        g_autoptr(GRand) dice = g_rand_new_with_seed(seed);
        struct rig *rig = rig_new();
        struct terms_of_stay terms = open_site(rig, dice);
        struct vigil vigils[2] = {0};
        for (int step = 0; step < 200; step++) {
            set_pace(rig, seed);
            do_something(rig, dice);
            waits += watch(rig, terms, vigils);
        }
        rig_free(rig);
    }
    assert_true(waits > 100);
}

static const char *tangled_site(struct rig *rig, GRand *dice)
{
    static const char *const modes[] = {"requeue", "suspend", "cancel"};
    static const char *const policies[] = {"default", "easy", "fcfs"};
    char *rules[3];
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        rules[i] =
            arena_printf(&rig->arena, "preempt: %s, min_run: %ds, grace: %ds",
                         modes[roll(dice, 0, 2)], roll(dice, 0, 1) * 50, roll(dice, 0, 1) * 20);
    return arena_printf(
        &rig->arena,
        "nodes: [{names: 'n[0-3]', cpus: 4, memory: 4G}]\nscheduling: {policy: %s}\n"
        "partitions: [{name: idle, nodes: all, guest: true, limits: {per_user: {cpus: 12}}}]\n"
        "condos: [{name: a, nodes: 'n[0-1]', users: [alice, carol], %s},\n"
        "         {name: b, nodes: n2, users: [bob, carol], %s}]\n"
        "licences: {solver: 2}\naccounts: [{name: root, qos: [normal, urgent]}]\n"
        "qos: [{name: urgent, preempts: normal}, {name: normal, %s}]\n",
        policies[roll(dice, 0, 2)], rules[0], rules[1], rules[2]);
}

static void submit_anything(struct rig *rig, GRand *dice)
{
    static const enum who users[] = {ALICE, BOB, CAROL, DAVE, DAVE};
    struct submission job = random_job(dice, users[roll(dice, 0, 4)], "idle", 3);
    job.partitions = roll(dice, 0, 2) ? "idle" : "a,b";
    job.qos = roll(dice, 0, 4) ? NULL : "urgent";
    job.licence = roll(dice, 0, 5) ? NULL : "solver";
    job.array = roll(dice, 0, 5) ? NULL : "1-4";
    job.throttle = job.array ? (uint32_t)roll(dice, 0, 3) : 0;
    job.time_limit_s = roll(dice, 0, 3) * INT64_C(100);
    job.exclusive = roll(dice, 0, 9) == 0;
    job.test_only = roll(dice, 0, 5) == 0;
    ask_submit(rig, job); /* some ask for what they may not have */
}

/* Gives how many jobs have not ended. */
static size_t check_bookings(struct rig *rig, uint32_t *preemptions)
{
    AUTO_ARENA struct arena arena = {0};
    const JobList *list = rig_list(rig->core, NULL, &arena);
    struct room all = {0};
    size_t unfinished = 0;
    for (size_t i = 0; i < list->n_jobs; i++) {
        const Job *job = list->jobs[i];
        unfinished += !job_state_is_final(job->state);
        *preemptions = GREATER(*preemptions, job->preemptions);
        if (job_state_is_active(job->state))
            take(&all, job, !job->suspend_ms);
    }
    for (int n = 0; n < NODE_COUNT; n++)
        assert_true(all.cpus[n] <= NODE_CPUS && all.mib[n] <= NODE_MIB);
    return unfinished;
}

/* So that the next event comes in the middle of a round. */
static void leave_work_half_done(struct rig *rig, GRand *dice)
{
    rig->manual = true;
    submit_anything(rig, dice);
    for (int slices = roll(dice, 0, 6); slices > 0; slices--)
        core_work(rig->core);
    rig_commit(rig);
    rig_deliver(rig);
    rig->manual = false;
}

TEST(with_every_feature_at_once_no_node_is_overbooked_and_every_job_ends)
{
    uint32_t preemptions = 0;
    for (uint32_t seed = 1; seed <= 15; seed++) {
        g_autoptr(GRand) dice = g_rand_new_with_seed(seed);
        struct rig *rig = rig_new();
        rig_crash(rig, tangled_site(rig, dice));
        rig_connect(rig);
        for (int step = 0; step < 120; step++) {
            int choice = roll(dice, 0, 19);
            set_pace(rig, seed);
            if (seed % 2 == 0)
                leave_work_half_done(rig, dice);
            if (choice < 8)
                submit_anything(rig, dice);
            else if (choice < 14)
                end_some_job(rig, dice, choice == 13);
            else if (choice == 14)
                ask_act_on_nodes(
                    rig, ADMIN, roll(dice, 0, 2) ? NODE_ACTION__UNDRAIN : NODE_ACTION__DRAIN, "n1");
            else if (choice == 15 && roll(dice, 0, 1)) {
                rig_crash(rig, tangled_site(rig, dice));
                rig_connect(rig);
            } else
                pass_at_most(rig, 30000);
            check_bookings(rig, &preemptions);
        }
        ask_act_on_nodes(rig, ADMIN, NODE_ACTION__UNDRAIN, "n1");
        for (int round = 0; check_bookings(rig, &preemptions) > 0; round++) {
            if (round == 2000)
                fail_msg("with seed %u some jobs never end", seed);
            end_some_job(rig, dice, false);
            pass_at_most(rig, 30000);
        }
        rig_free(rig);
    }
    assert_true(preemptions > 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_victim_is_needed_and_no_other_choice_loses_less),
        cmocka_unit_test(no_owner_waits_on_a_guest_beyond_min_run_and_grace),
        cmocka_unit_test(with_every_feature_at_once_no_node_is_overbooked_and_every_job_ends),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
