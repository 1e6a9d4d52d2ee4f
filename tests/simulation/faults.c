#include "faults.h"

#include "disk.h"
#include "head.h"
#include "shepherd.h"
#include "sites.h"
#include "stores.h"
#include "workload.h"

static struct machine *some_machine(void)
{
    return machine_at(roll(0, SITE_NODES - 1));
}

static void crash_controller(void)
{
    heads_crash(one_in(2));
}

static void fail_over(void)
{
    if (stores_are_shared())
        heads_fail_over();
    else
        heads_crash_while_writing();
}

static void mend_disk(UNUSED void *unused)
{
    trace(NULL, "disk: is mended");
    disk_mend();
}

static void fill_disk(void)
{
    trace(NULL, "disk: fills up");
    disk_fill(roll(0, 20000));
    after(roll(1000, 90000), mend_disk, NULL);
}

static void spoil_disk(void)
{
    if (stores_are_shared())
        return;
    trace(NULL, "disk: starts to fail");
    disk_set_failing();
    after(roll(1000, 60000), mend_disk, NULL);
}

/* The busier of two. */
static struct machine *some_busy_machine(void)
{
    struct machine *one = some_machine();
    struct machine *other = some_machine();
    return one->spool->len > other->spool->len ? one : other;
}

static void set_down(void *name)
{
    act_on_nodes(name, NODE_ACTION__SET_DOWN);
}

/* Its jobs may be given up meanwhile, though they still run. */
static void crash_agent(void)
{
    TALLY(AGENT_CRASHES);
    struct machine *machine = some_busy_machine();
    machine_crash_agent(machine);
    if (one_in(2))
        after(roll(0, 1000), set_down, machine->name);
}

static void crash_node(void)
{
    TALLY(NODE_CRASHES);
    machine_crash(some_busy_machine());
}

static void crash_shepherd(void)
{
    const GPtrArray *spool = some_busy_machine()->spool;
    if (spool->len == 0)
        return;
    TALLY(SHEPHERD_CRASHES);
    shepherd_kill(spool->pdata[roll(0, (int)spool->len - 1)]);
}

static void cure(void *subject)
{
    struct machine *machine = subject;
    machine->is_sick = machine->lacks_mount = false;
    machine_check(machine);
}

static void sicken_node(void)
{
    struct machine *machine = some_machine();
    bool is_mount = one_in(2);
    tallies[is_mount ? TALLY_MISSING_MOUNTS : TALLY_SICK_NODES]++;
    *(is_mount ? &machine->lacks_mount : &machine->is_sick) = true;
    machine_check(machine);
    after(roll(1000, 100000), cure, machine);
}

static void cut(struct cable *cable, int most_ms)
{
    TALLY(PARTITIONS);
    int ways = roll(1, 4);
    int64_t until_ms = world.now_ms + roll(100, most_ms);
    for (int way = 0; way < 2; way++)
        if (ways != way + 1 && cable->cut_until_ms[way] <= world.now_ms)
            cable->cut_until_ms[way] = until_ms;
}

static void partition(void)
{
    trace(NULL, "network: is partitioned");
    if (one_in(4))
        cut(commands_cable(), 50000);
    for (int count = one_in(4) ? SITE_NODES : 1; count > 0; count--) {
        int most_ms = one_in(2) ? 30000 : 400000;
        cut(&some_busy_machine()->cable, most_ms);
    }
}

static void slow_down(void)
{
    struct cable *cable = one_in(2) ? commands_cable() : &some_machine()->cable;
    cable->slow_until_ms = world.now_ms + roll(1000, 60000);
}

static void reset_connections(void)
{
    trace(NULL, "network: resets connections");
    if (one_in(2))
        commands_reset_a_connection();
    else
        end_reset(some_machine()->uplink);
}

/* The clock stays within an hour of the truth, so that the jobs end soon enough. */
static void step_clock(void)
{
    int64_t size_ms = roll(1, ANY(int, 2000, 100000, 1500000));
    bool back = llabs(world.step_ms) > SECONDS(1500) ? world.step_ms > 0 : one_in(2);
    tallies[back ? TALLY_CLOCK_STEPS_BACK : TALLY_CLOCK_STEPS_FORWARD]++;
    heads_step_clock(back ? -size_ms : size_ms);
}

static const struct chance all[] = {
    {4, crash_controller}, {4, heads_crash_while_writing},
    {4, fail_over},        {3, fill_disk},
    {2, spoil_disk},       {3, crash_agent},
    {3, crash_node},       {2, crash_shepherd},
    {2, sicken_node},      {4, partition},
    {3, slow_down},        {4, reset_connections},
    {4, step_clock},       {4, heads_reload},
    {2, submit_storm},     {3, heads_crash_twice},
};

static struct chance chosen[COUNT_OF(all)];

void faults_begin(void)
{
    size_t sure = roll(0, COUNT_OF(all) - 1);
    for (size_t i = 0; i < COUNT_OF(all); i++)
        chosen[i] = (struct chance){i == sure || one_in(2) ? all[i].weight : 0, all[i].happen};
}

void faults_strike(void)
{
    draw(chosen, COUNT_OF(chosen));
}

void faults_stop(void)
{
    trace(NULL, "the faults stop");
    world.is_calm = true;
    disk_mend();
    disk_restart(false);
}
