/* Seeded workloads under limits and shares, checked against recounts from the listed jobs. */
#include <math.h>

#include "account_asks.h"
#include "base/indexset.h"
#include "model/job.h"
#include "model/wire.h"

#define LIMITED_SITE \
    "nodes: [{names: 'n[1-2]', cpus: 16, memory: 16G}]\n" \
    "fair_share: {half_life: 1h}\n" \
    "partitions:\n" \
    "- {name: p, nodes: all, default: true}\n" \
    "- {name: q, nodes: n2, limits: {total: {cpus: 5}, per_user: {queued_jobs: 4}}}\n" \
    "qos: [{name: high, priority: 1, limits: {per_user: {running_jobs: 2}}}]\n" \
    "accounts:\n" \
    "- {name: root, qos: [normal, high], limits: {per_user: {queued_jobs: 9}}}\n" \
    "- {name: top, limits: {total: {cpus: 12, cpu_minutes: 90}, per_account: {nodes: 3}}}\n" \
    "- {name: a, parent: top, users: [alice, bob], limits: {per_user: {memory: 3G}}}\n" \
    "- {name: b, parent: top, groups: odd, budget: {core_hours: 1, every: 30m}}\n" \
    "- {name: c, groups: even, budget: {core_hours: 2, every: 1h, beyond: refused}}\n"

enum {
    SEEDS = 4,
    EVENTS = 500,
    PEOPLE = FRANK + 1,
};

struct holder {
    const char *account; /* with its subtree */
    const char *qos;
    const char *partition;
};

static bool is_under(const Job *job, struct holder holder, const Limit *limit)
{
    const JobRequest *request = job->request;
    if (holder.qos)
        return strcmp(request->qos, holder.qos) == 0;
    if (holder.account)
        return strcmp(holder.account, "root") == 0 ||
               strcmp(holder.account, request->account) == 0 ||
               (strcmp(holder.account, "top") == 0 && strchr("ab", *request->account));
    if (limit->kind != LIMIT_KIND__LIMIT_QUEUED_JOBS)
        return job->placement && g_strcmp0(job->placement->partition, holder.partition) == 0;
    return g_strv_contains(
        (const char *[]){request->resources->partitions[0],
                         request->resources->partitions[request->resources->n_partitions - 1],
                         NULL},
        holder.partition);
}

/* CPU-minutes are in seconds. */
static int64_t amount_of(const Job *job, LimitKind kind, int64_t now_ms)
{
    AUTO_INDEXSET struct indexset tasks = {0};
    if (job->array)
        assert_succeeds(indexset_parse(&tasks, job->array->tasks, &err));
    if (kind == LIMIT_KIND__LIMIT_QUEUED_JOBS)
        return job_state_is_final(job->state) ? 0 : (int64_t)GREATER(indexset_count(&tasks), 1);
    if (!job_state_is_active(job->state))
        return 0;
    struct job_size size = job_size(job);
    uint64_t left_s = (uint64_t)(job->request->time_limit_s - job_run_ms(job, now_ms) / 1000);
    const uint64_t amounts[] = {
        1, 0, size.cpus, size.nodes, size.memory_mib, size.gpus, size.cpus * left_s};
    return (int64_t)amounts[kind];
}

static int64_t listed_use(const Limit *limit, const char *who)
{
    for (size_t i = 0; i < limit->n_uses; i++)
        if (strcmp(limit->uses[i]->who, who) == 0)
            return limit->uses[i]->used;
    return 0;
}

static const char *who_counts(const Job *job, const Limit *limit)
{
    if (limit->scope == LIMIT_SCOPE__IN_TOTAL)
        return "";
    return limit->scope == LIMIT_SCOPE__FOR_EACH_USER ? job->owner->user_name
                                                      : job->request->account;
}

/* Gives how many of the limits are more than half used. */
static size_t recount(const struct rig *rig, const JobList *jobs, struct holder holder,
                      Limit *const *limits, size_t count)
{
    static const char *const whos[] = {"",    "a",     "b",     "c",    "root", "alice",
                                       "bob", "admin", "carol", "dave", "erin", "frank"};
    size_t tight = 0;
    for (size_t l = 0; l < count; l++) {
        for (size_t w = 0; w < COUNT_OF(whos); w++) {
            int64_t sum = 0;
            for (size_t i = 0; i < jobs->n_jobs; i++)
                if (is_under(jobs->jobs[i], holder, limits[l]) &&
                    strcmp(who_counts(jobs->jobs[i], limits[l]), whos[w]) == 0)
                    sum += amount_of(jobs->jobs[i], limits[l]->kind, rig->now_ms);
            if (limits[l]->kind == LIMIT_KIND__LIMIT_CPU_MINUTES)
                sum = (sum + 59) / 60;
            assert_int_equal(listed_use(limits[l], whos[w]), sum);
            assert_in_range(sum, 0, limits[l]->value);
            tight += sum * 2 > limits[l]->value;
        }
    }
    return tight;
}

static size_t check_limits(struct rig *rig, const JobList *jobs)
{
    const AccountList *list = ask_accounts(rig);
    size_t tight = 0;
    for (size_t i = 0; i < list->n_accounts; i++) {
        const Account *account = list->accounts[i];
        tight +=
            recount(rig, jobs, (struct holder){account->name}, account->limits, account->n_limits);
        if (account->budget && account->budget->hard)
            assert_in_range(account->budget->spent_cpu_s, 0, account->budget->cpu_s);
    }
    for (size_t i = 0; i < list->n_qos; i++)
        tight += recount(rig, jobs, (struct holder){.qos = list->qos[i]->name},
                         list->qos[i]->limits, list->qos[i]->n_limits);
    return tight + recount(rig, jobs, (struct holder){.partition = "q"},
                           list->partitions[0]->limits, list->partitions[0]->n_limits);
}

#define BELOW(count) g_rand_int_range(random, 0, (int)(count))
#define ANY(...) ((const char *[]){__VA_ARGS__})[BELOW(COUNT_OF(((const char *[]){__VA_ARGS__})))]

static void submit_any(struct rig *rig, GRand *random)
{
    struct submission job = {.who = BELOW(PEOPLE)};
    job.account = ANY("", "", "a", "b", "c");
    job.qos = ANY("", "high");
    job.partitions = ANY("", "q", "q,p");
    job.array = ANY("", "", "1-3");
    job.nodes = 1 + (BELOW(5) == 0);
    job.cpus = 1 + BELOW(4);
    job.memory_mib = UINT64_C(256) << BELOW(4);
    job.time_limit_s = INT64_C(120) * (1 + BELOW(6));
    ask_submit(rig, job);
}

static void act_on_any(struct rig *rig, GRand *random, const JobList *jobs)
{
    const Job *record = jobs->jobs[BELOW(jobs->n_jobs)];
    const char *job = arena_printf(&rig->arena, "%llu", (unsigned long long)record->id);
    static const JobAction actions[] = {JOB_ACTION__REQUEUE, JOB_ACTION__SUSPEND,
                                        JOB_ACTION__RESUME, JOB_ACTION__RESUME, JOB_ACTION__CANCEL};
    int choice = BELOW(COUNT_OF(actions) + 4);
    if (choice < (int)COUNT_OF(actions))
        ask_act(rig, ADMIN, actions[choice], job, NULL);
    else if (choice == COUNT_OF(actions))
        TRY_UPDATE(ADMIN, job, ACCOUNT, 0, ANY("a", "b", "c"));
    else if (choice == COUNT_OF(actions) + 1)
        TRY_UPDATE(ADMIN, job, PARTITIONS, 0, ANY("p", "q", "p,q"));
    else
        TRY_UPDATE(ADMIN, job, TIME_LIMIT_ADD_S, 240, "");
}

static const char *name_of(struct rig *rig, const Job *job)
{
    if (job->array)
        return arena_printf(&rig->arena, "%llu_%s", (unsigned long long)job->array->id,
                            job->array->tasks);
    return arena_printf(&rig->arena, "%llu", (unsigned long long)job->id);
}

/* Ends the jobs that are stopping, or have this little time left. */
static void end_jobs(struct rig *rig, const JobList *jobs, int64_t within_s)
{
    for (size_t i = 0; i < jobs->n_jobs; i++) {
        const Job *job = jobs->jobs[i];
        if (job->state == JOB_STATE__COMPLETING ||
            (job->state == JOB_STATE__RUNNING &&
             job->request->time_limit_s - job_run_ms(job, rig->now_ms) / 1000 <= within_s))
            rig_exit(rig, name_of(rig, job), 0);
    }
}

static size_t run_limited(guint32 seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    struct rig *rig = rig_new();
    rig_use_site(rig, LIMITED_SITE);
    size_t tight = 0;
    for (int event = 0; event < EVENTS; event++) {
        AUTO_ARENA struct arena arena = {0};
        const JobList *jobs = rig_list(rig->core, NULL, &arena);
        int choice = BELOW(20);
        if (choice < 8 || jobs->n_jobs == 0) {
            submit_any(rig, random);
        } else if (choice < 12) {
            act_on_any(rig, random, jobs);
            end_jobs(rig, rig_list(rig->core, NULL, &arena), 0);
        } else if (choice < 18) {
            end_jobs(rig, jobs, 60);
            rig_pass_ms(rig, INT64_C(1000) * (1 + BELOW(59)));
        } else if (choice == 18) {
            MANAGE(ADMIN, CHANGE(MODIFY, USER("bob", LIMIT(IN_TOTAL, CPUS, 2 + BELOW(9)))));
        } else {
            rig_use_site(rig, NULL);
        }
        tight += check_limits(rig, rig_list(rig->core, NULL, &arena));
        if (event % 5 == 0)
            assert_accounts_match_twin(rig);
    }
    rig_free(rig);
    return tight;
}

TEST(no_limit_is_passed_and_every_counter_equals_a_recount)
{
    for (guint32 seed = 1; seed <= SEEDS; seed++)
        assert_true(run_limited(seed) > EVENTS);
}

#define TOTAL_CPUS LIMIT(IN_TOTAL, CPUS, 4 + BELOW(9))

/* Many are refused, as when an account has jobs or is not there. */
static AccountChange *any_change(struct rig *rig, GRand *random)
{
    char *account = (char *)ANY("a", "b", "c", "d");
    char *parent = (char *)ANY("root", "a", "b", "c");
    char *user = (char *)rig_name(ALICE + BELOW(FRANK - ALICE + 1));
    Budget budget = {PROTOBUF_C_MESSAGE_INIT(&budget__descriptor), .cpu_s = 9000, .hard = BELOW(2)};
    const AccountChange *changes[] = {
        CHANGE(ADD, ACCOUNT(account, .parent = parent, LIMIT(FOR_EACH_ACCOUNT, CPUS, 9))),
        CHANGE(ADD, ACCOUNT(account, .parent = parent, .budget = &budget)),
        CHANGE(MODIFY, ACCOUNT(account, .parent = parent), FIELD(SET_PARENT)),
        CHANGE(MODIFY, ACCOUNT(account, .share = 1 + BELOW(5)), FIELD(SET_SHARE)),
        CHANGE(MODIFY, ACCOUNT(account, TOTAL_CPUS)),
        CHANGE(MODIFY, ACCOUNT(parent, LIMIT(FOR_EACH_USER, QUEUED_JOBS, 5 + BELOW(9)))),
        CHANGE(MODIFY, ACCOUNT(account), FIELD(RESET_USAGE)),
        CHANGE(REMOVE, ACCOUNT(account)),
        CHANGE(REMOVE, ACCOUNT(account)),
        CHANGE(ADD, MEMBER(account, user, TOTAL_CPUS)),
        CHANGE(ADD, MEMBER(account, user)),
        CHANGE(ADD, MEMBER(account, (char *)ANY("odd", "even"), .is_group = true)),
        CHANGE(REMOVE, MEMBER(account, user)),
        CHANGE(REMOVE, MEMBER(account, (char *)ANY("odd", "even"), .is_group = true)),
        CHANGE(MODIFY, USER(user, TOTAL_CPUS)),
        CHANGE(ADD, QOS("high", LIMIT(FOR_EACH_ACCOUNT, CPUS, 6))),
        CHANGE(MODIFY,
               QOS((char *)ANY("high", "normal"), LIMIT(FOR_EACH_USER, CPUS, 4 + BELOW(9)))),
        CHANGE(MODIFY, ACCOUNT(account, .n_qos = 2, .qos = (char *[]){"normal", "high"}),
               FIELD(SET_QOS)),
        CHANGE(MODIFY, ACCOUNT(account, .n_qos = 1, .qos = (char *[]){"normal"}), FIELD(SET_QOS)),
        CHANGE(REMOVE, QOS("high")),
    };
    return wire_copy(&rig->arena, changes[BELOW(COUNT_OF(changes))]);
}

static void run_changing(guint32 seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    struct rig *rig = rig_new();
    rig_use_site(rig, "nodes: [{names: 'n[1-2]', cpus: 16, memory: 16G}]\n"
                      "fair_share: {half_life: 1h}\n"
                      "partitions:\n"
                      "- {name: p, nodes: all, default: true}\n"
                      "- {name: q, nodes: n2, limits: {per_account: {cpus: 5}}}\n");
    for (int event = 0; event < EVENTS; event++) {
        AUTO_ARENA struct arena arena = {0};
        int choice = BELOW(10);
        if (choice < 3) {
            submit_any(rig, random);
        } else if (choice < 6) {
            rig_pass_ms(rig, INT64_C(1000) * (1 + BELOW(119)));
            end_jobs(rig, rig_list(rig->core, NULL, &arena), 400);
        } else {
            bool has_second = BELOW(3) == 0;
            while (TRY_MANAGE(ADMIN, any_change(rig, random),
                              has_second ? any_change(rig, random) : NULL))
                continue;
            assert_accounts_match_twin(rig);
        }
    }
    rig_free(rig);
}

TEST(after_any_change_the_accounts_are_as_a_new_controller_would_have_them)
{
    for (guint32 seed = 1; seed <= 2 * SEEDS; seed++)
        run_changing(seed);
}

struct appetite {
    enum who who;
    const char *account;
    uint32_t most_cpus;
    int most_spells; /* in a time limit */
    size_t backlog;
    double share; /* of the machine */
};

struct setting {
    int nodes;
    int ticks;
    size_t backlogs;       /* how many times over each user keeps their backlog waiting */
    int64_t least_percent; /* of its limit that a job takes */
    bool arrays;           /* each backlog is one array */
};

enum {
    TICK_S = 120,
    SPELL_S = 600,
    WARM_TICKS = 60,
};

#define MOST_ERROR 0.2 /* of a share */

static void feed(struct rig *rig, GRand *random, const JobList *jobs, const struct appetite *user,
                 struct setting setting)
{
    const char *array = setting.arrays ? arena_printf(&rig->arena, "1-%zu", user->backlog) : "";
    size_t waiting = 0;
    for (size_t i = 0; i < jobs->n_jobs; i++)
        waiting +=
            jobs->jobs[i]->owner->uid == user->who && jobs->jobs[i]->state == JOB_STATE__PENDING;
    for (; waiting < (setting.arrays ? 1 : user->backlog) * setting.backlogs; waiting++) {
        uint32_t cpus = 1 + BELOW(user->most_cpus);
        SUBMIT(user->who, .account = user->account, .cpus = cpus, .array = array,
               .time_limit_s = (int64_t)SPELL_S * (1 + BELOW(user->most_spells)));
    }
}

/* One at a time: the scheduler runs after each. */
static void end_finished_jobs(struct rig *rig, const JobList *jobs, int64_t least_percent)
{
    for (size_t i = 0; i < jobs->n_jobs; i++) {
        const Job *job = jobs->jobs[i];
        int64_t percent = least_percent + (int64_t)job->id * 37 % (101 - least_percent);
        if (job->state == JOB_STATE__RUNNING &&
            job_run_ms(job, rig->now_ms) * 100 >= job->request->time_limit_s * 1000 * percent)
            rig_exit(rig, name_of(rig, job), 0);
    }
}

static void assert_converges_in(struct setting setting, const char *accounts,
                                const struct appetite *users, size_t count)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(count);
    struct rig *rig = rig_new();
    rig_use_site(rig, arena_printf(&rig->arena,
                                   "nodes: [{names: 'n[1-%d]', cpus: 24, memory: 16G}]\n"
                                   "fair_share: {half_life: 1d}\n%s",
                                   setting.nodes, accounts));
    double used[PEOPLE] = {0};
    double total = 0;
    for (int tick = 0; tick < WARM_TICKS + setting.ticks; tick++) {
        AUTO_ARENA struct arena arena = {0};
        const JobList *jobs = rig_list(rig->core, NULL, &arena);
        for (size_t i = 0; tick >= WARM_TICKS && i < jobs->n_jobs; i++) {
            double cpus = (double)amount_of(jobs->jobs[i], LIMIT_KIND__LIMIT_CPUS, rig->now_ms);
            used[jobs->jobs[i]->owner->uid] += cpus;
            total += cpus;
        }
        for (size_t i = 0; i < count; i++)
            feed(rig, random, jobs, &users[i], setting);
        rig_pass_ms(rig, TICK_S * INT64_C(1000));
        end_finished_jobs(rig, jobs, setting.least_percent);
    }

    for (size_t i = 0; i < count; i++)
        if (fabs(used[users[i].who] / total / users[i].share - 1) > MOST_ERROR)
            fail_msg("on %d nodes, %s had %.3f of the use, for a share of %.3f", setting.nodes,
                     rig_name(users[i].who), used[users[i].who] / total, users[i].share);
    assert_true(total > 0.95 * 24 * setting.nodes * setting.ticks);
    rig_free(rig);
}

/* Jobs that take their whole limits end in bursts, and a wide job needs several ends on a node. */
static void assert_converges(const char *accounts, const struct appetite *users, size_t count)
{
    static const struct setting settings[] = {
        {2, 600, 1, 50}, {2, 600, 1, 100}, {8, 240, 2, 100}, {8, 240, 3, 100, true}};
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        assert_converges_in(settings[i], accounts, users, count);
}

TEST(with_no_accounts_users_get_equal_shares_whatever_they_submit)
{
    static const struct appetite users[] = {
        {ALICE, "", 1, 1, 100, 0.2}, {BOB, "", 2, 2, 16, 0.2}, {CAROL, "", 2, 3, 16, 0.2},
        {DAVE, "", 3, 2, 12, 0.2},   {ERIN, "", 8, 6, 6, 0.2},
    };
    assert_converges("", users, COUNT_OF(users));
}

TEST(usage_converges_on_the_shares_at_every_level)
{
    static const struct appetite users[] = {
        {ALICE, "a1", 1, 1, 100, 0.75 / 3 / 2}, {BOB, "a1", 4, 4, 6, 0.75 / 3 / 2},
        {CAROL, "a2", 8, 6, 6, 0.75 * 2 / 3},   {DAVE, "b", 2, 2, 16, 0.25 * 0.6},
        {ERIN, "b", 6, 3, 4, 0.25 * 0.4},
    };
    assert_converges("accounts:\n"
                     "- {name: a, share: 3}\n"
                     "- {name: a1, parent: a, users: [alice, bob]}\n"
                     "- {name: a2, parent: a, share: 2, users: carol}\n"
                     "- {name: b, users: [{name: dave, share: 3}, {name: erin, share: 2}]}\n"
                     "- {name: idle, share: 10, users: frank}\n",
                     users, COUNT_OF(users));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_limit_is_passed_and_every_counter_equals_a_recount),
        cmocka_unit_test(after_any_change_the_accounts_are_as_a_new_controller_would_have_them),
        cmocka_unit_test(with_no_accounts_users_get_equal_shares_whatever_they_submit),
        cmocka_unit_test(usage_converges_on_the_shares_at_every_level),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
