/* Placement on small random sites, against trying every set of nodes. */
#include <glib.h>

#include "placing.h"

enum {
    NODES = 9,
    ISLANDS = 5, /* 0 and 1 under one switch, 2 and 3 under another, both under a third; 4 alone */
    NO_ISLAND = ISLANDS,
    SITES = 1000,
    JOBS = 40,
};

enum rule {
    NO_RULE,
    EITHER,
    COUNTS,
    RULES
};
static char *const rule_texts[] = {"", "[a|b]", "[a*1&b*2]"};

struct room {
    int64_t cpus[NODES];
    int64_t gpus[NODES];
    unsigned allowed;
};

struct world {
    GRand *dice;
    struct site *site;
    bool has_switches;
    unsigned island[NODES];
    unsigned with_a;
    unsigned with_b;
    struct room whole;
    struct room now;
    struct pool *pool;
    struct bitmap *allowed;

    struct ask ask;
    enum rule rule;
    unsigned required;
    char required_name[8];
};

struct verdict {
    bool fits;
    int fewest_islands;
    int most_nodes;
};

static unsigned below(struct world *world, unsigned bound)
{
    return (unsigned)g_rand_int_range(world->dice, 0, (int)bound);
}

static int size_of(unsigned set)
{
    return __builtin_popcount(set);
}

static void make_site(struct world *world)
{
    AUTO_BUF struct buf text = {0};
    world->has_switches = below(world, 4) > 0;
    if (world->has_switches)
        buf_add_text(&text, "switches: [{name: s0, parent: l}, {name: s1, parent: l},"
                            " {name: s2, parent: r}, {name: s3, parent: r}, {name: s4},"
                            " {name: l, parent: top}, {name: r, parent: top}, {name: top}]\n");
    buf_add_text(&text, "nodes:\n");
    world->with_a = below(world, 1U << NODES) | 1;
    world->with_b = below(world, 1U << NODES) | 2;
    for (unsigned n = 0; n < NODES; n++) {
        unsigned cpus = 2 + 2 * below(world, 4);
        unsigned gpus = n == 0 || below(world, 2) ? 1 + below(world, 4) : 0;
        world->whole.cpus[n] = cpus;
        world->whole.gpus[n] = gpus;
        world->island[n] = below(world, ISLANDS + 1);
        buf_printf(&text, "- {names: n%u, cpus: %u, memory: %uG, features: [x%s%s]", n, cpus,
                   cpus << below(world, 3), world->with_a >> n & 1 ? ",a" : "",
                   world->with_b >> n & 1 ? ",b" : "");
        if (gpus)
            buf_printf(&text, ", gpus: {t4: %u}", gpus);
        if (world->has_switches && world->island[n] != NO_ISLAND)
            buf_printf(&text, ", switch: s%u", world->island[n]);
        buf_add_text(&text, "}\n");
    }
    world->whole.allowed = (1U << NODES) - 1;
    assert_succeeds(site_parse("site", text.data, text.len, &world->site, &err));
}

static void make_pool(struct world *world)
{
    world->pool = pool_new(world->site);
    world->allowed = bitmap_new(NODES);
    world->now = world->whole;
    world->now.allowed = below(world, 1U << NODES);
    world->now.allowed |= below(world, 1U << NODES);
    for (size_t n = 0; n < NODES; n++) {
        bitmap_set(world->allowed, n, world->now.allowed >> n & 1);
        if (below(world, 2))
            continue;
        unsigned cpus = below(world, (unsigned)world->whole.cpus[n] + 1);
        unsigned gpus = below(world, (unsigned)world->whole.gpus[n] + 1);
        pool_take(world->pool, n, (struct amount){cpus, .gpus = gpu_set_all(gpus)});
        world->now.cpus[n] -= cpus;
        world->now.gpus[n] -= gpus;
    }
}

static void make_job(struct world *world)
{
    struct ask ask = {.cpus = 1 + below(world, 2), .nodes = below(world, 5)};
    ask.up_to = ask.nodes && below(world, 3) == 0 ? ask.nodes + below(world, 3) : 0;
    ask.tasks = below(world, 4) ? GREATER(ask.nodes, 1) + below(world, 12) : 0;
    world->rule = below(world, 2) ? NO_RULE : below(world, RULES);
    ask.constraint = rule_texts[world->rule];
    if (ask.tasks && world->rule != COUNTS && below(world, 3) == 0)
        ask.gpus = GREATER(ask.nodes, 1) + below(world, 6);
    ask.contiguous = world->rule != COUNTS && below(world, 6) == 0;
    world->required = below(world, 6) ? 0 : 1U << below(world, NODES);
    if (world->required) {
        g_snprintf(world->required_name, sizeof world->required_name, "n%d",
                   __builtin_ctz(world->required));
        ask.on = world->required_name;
    }
    world->ask = ask;
}

static unsigned islands_of(const struct world *world, unsigned set)
{
    unsigned islands = 0;
    for (size_t n = 0; n < NODES; n++)
        islands |= (set >> n & 1) << world->island[n];
    return world->has_switches ? islands : 1;
}

static bool obeys_rules(const struct world *world, unsigned set)
{
    unsigned islands = islands_of(world, set);
    if (size_of(set) > 1 && islands >= 1U << 4 && islands != 1U << 4)
        return false;
    unsigned run = set >> __builtin_ctz(set);
    if ((world->ask.contiguous && run & (run + 1)) || world->required & ~set)
        return false;
    if (world->rule == EITHER)
        return !(set & ~world->with_a) || !(set & ~world->with_b);
    return world->rule != COUNTS || (set & world->with_a && size_of(set & world->with_b) >= 2 &&
                                     size_of(set & (world->with_a | world->with_b)) >= 3);
}

static bool will_do(const struct world *world, const struct room *room, unsigned set)
{
    struct ask ask = world->ask;
    int64_t count = size_of(set);
    int64_t most = GREATER(ask.nodes, ask.up_to);
    if (!most)
        most = ask.tasks ? NODES : world->rule == COUNTS ? 3 : 1;
    if (set & ~room->allowed || count < ask.nodes || count > most ||
        (ask.tasks && count > ask.tasks) || (ask.gpus && count > ask.gpus))
        return false;
    int64_t tasks = 0;
    int64_t gpus = 0;
    for (size_t n = 0; n < NODES; n++) {
        if (!(set >> n & 1))
            continue;
        if (room->cpus[n] < ask.cpus || (ask.gpus && !room->gpus[n]))
            return false;
        tasks += room->cpus[n] / ask.cpus;
        gpus += room->gpus[n];
    }
    return tasks >= ask.tasks && gpus >= ask.gpus && obeys_rules(world, set);
}

/* A job that wants no GPU keeps off their nodes if it can, whatever that costs it. */
static struct verdict try_all(const struct world *world, struct room room)
{
    unsigned plain = world->required;
    for (size_t n = 0; n < NODES; n++)
        plain |= (unsigned)(world->ask.gpus || !world->whole.gpus[n]) << n;
    struct verdict verdict = {.fewest_islands = NODES};
    for (int round = 0; round < 2 && !verdict.fits; round++) {
        for (unsigned set = 1; set < 1U << NODES; set++) {
            if ((round == 0 && set & ~plain) || !will_do(world, &room, set))
                continue;
            verdict = (struct verdict){
                true, LESSER(verdict.fewest_islands, size_of(islands_of(world, set))),
                GREATER(verdict.most_nodes, size_of(set))};
        }
    }
    return verdict;
}

/* Gives its nodes. */
static unsigned check_seating(const struct world *world, const struct seating *seating)
{
    unsigned set = 0;
    int64_t tasks = 0;
    size_t gpus = 0;
    for (const struct seat *seat = seating->seats; seat < seating->seats + seating->count; seat++) {
        struct amount room = world->pool->free[seat->node];
        assert_true(set >> seat->node == 0 && seat->tasks > 0);
        assert_int_equal(seat->amount.cpus, seat->tasks * world->ask.cpus);
        assert_true(seat->amount.cpus <= room.cpus && !(seat->amount.gpus & ~room.gpus));
        set |= 1U << seat->node;
        tasks += seat->tasks;
        gpus += gpu_set_count(seat->amount.gpus);
    }
    assert_int_equal(tasks, world->ask.tasks ? world->ask.tasks : seating->count);
    assert_int_equal(gpus, world->ask.gpus);
    assert_true(will_do(world, &world->now, set));
    return set;
}

/* With one total to reach, and no other rule, the fewest is promised. */
static void check_islands(const struct world *world, unsigned set, struct verdict verdict)
{
    struct ask ask = world->ask;
    unsigned islands = islands_of(world, set);
    if (ask.up_to > ask.nodes)
        assert_int_equal(size_of(set), verdict.most_nodes);
    else if (verdict.fewest_islands == 1 ||
             (!ask.gpus && !ask.contiguous && world->rule != COUNTS && !(ask.nodes && ask.tasks)))
        assert_int_equal(size_of(islands), verdict.fewest_islands);
}

static void check_holding_out(const struct world *world, const struct demand *demand)
{
    AUTO_SEATING struct seating seating = {0};
    struct pool *empty = pool_new(world->site);
    assert_true(place(demand, empty, empty->roomy, NULL));
    assert_true(place(demand, empty, empty->roomy, &seating));
    pool_free(empty);
    unsigned best = 0;
    for (size_t i = 0; i < seating.count; i++)
        best |= 1U << seating.seats[i].node;
    bool fits = place(demand, world->pool, world->allowed, &seating);
    assert_int_equal(place(demand, world->pool, world->allowed, NULL), fits);
    if (!fits)
        return;
    unsigned islands = islands_of(world, check_seating(world, &seating));
    if (world->ask.up_to <= world->ask.nodes)
        assert_true(size_of(islands) <= size_of(islands_of(world, best)));
}

/* Says whether it could start. */
static bool check_job(struct world *world)
{
    struct demand *demand = NULL;
    struct err err = {0};
    bool accepted = ask_demand(world->site, world->ask, &demand, &err) == ERR_NONE;
    assert_int_equal(accepted, try_all(world, world->whole).fits);
    if (!accepted)
        return false;
    if (demand->relaxed)
        check_holding_out(world, demand);
    const struct demand *relaxed = demand->relaxed ? demand->relaxed : demand;
    struct verdict verdict = try_all(world, world->now);
    AUTO_SEATING struct seating seating = {0};
    assert_int_equal(place(relaxed, world->pool, world->allowed, NULL), verdict.fits);
    assert_int_equal(place(relaxed, world->pool, world->allowed, &seating), verdict.fits);
    if (verdict.fits)
        check_islands(world, check_seating(world, &seating), verdict);
    demand_free(demand);
    return verdict.fits;
}

TEST(a_job_is_placed_exactly_when_it_can_be_and_in_the_fewest_islands)
{
    size_t started = 0;
    for (uint32_t seed = 1; seed <= SITES; seed++) {
        struct world world = {.dice = g_rand_new_with_seed(seed)};
        make_site(&world);
        make_pool(&world);
        for (size_t i = 0; i < JOBS; i++) {
            make_job(&world);
            started += check_job(&world);
        }
        free(world.allowed);
        pool_free(world.pool);
        site_free(world.site);
        g_rand_free(world.dice);
    }
    assert_in_range(started, SITES * JOBS / 5, SITES * JOBS * 4 / 5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_job_is_placed_exactly_when_it_can_be_and_in_the_fewest_islands),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
