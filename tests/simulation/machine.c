#include "machine.h"

#include <string.h>

#include "desk.h"
#include "model/limits.h"
#include "model/wire.h"
#include "shepherd.h"
#include "sites.h"

enum {
    FIRST_HEARTBEAT_MS = 10000
};

static struct machine machines[SITE_NODES];

static void dial(void *subject);

static char *incarnation_of(const struct machine *machine)
{
    return TEXT("boot%d", machine->boots);
}

static char *sickness_of(const struct machine *machine)
{
    return machine->is_sick ? "a fan has failed" : "";
}

/* A copy of a message, on the same connection. */
struct echo {
    struct end *end;
    const void *message;
};

static void echo_later(struct machine *machine, void (*deliver)(void *echo), const void *message)
{
    struct echo echo = {machine->uplink, message};
    after(roll(0, one_in(2) ? 3000 : 100000), deliver,
          arena_copy(&world.arena, &echo, sizeof echo));
}

static void send_echo(void *subject)
{
    const struct echo *echo = subject;
    end_send(echo->end, echo->message);
}

void machine_tell(struct machine *machine, FromAgent message)
{
    message.base = (ProtobufCMessage)PROTOBUF_C_MESSAGE_INIT(&from_agent__descriptor);
    end_send(machine->uplink, &message);
    if (!world.is_calm && one_in(20)) {
        TALLY(MESSAGES_REPEATED);
        end_send(machine->uplink, &message);
    }
    if (!world.is_calm && message.body_case == FROM_AGENT__BODY_ENDED && one_in(3))
        echo_later(machine, send_echo, wire_copy(&world.arena, &message));
}

static enum err_code start(void *machine, UNUSED const AttemptId *id, const ToAgent *message,
                           struct err *err)
{
    return shepherd_start(machine, message->launch, err);
}

static void tell_shepherd(void *machine, const AttemptId *id, const ToAgent *message)
{
    if (message->body_case == TO_AGENT__BODY_ORDERS)
        shepherd_obey(shepherd_find(machine, id), message->orders);
}

static void erase(void *machine, const AttemptId *id)
{
    g_ptr_array_remove(((struct machine *)machine)->spool, shepherd_find(machine, id));
}

static void greet(void *context, AttemptId **ids, size_t count)
{
    struct machine *machine = context;
    Hello *hello = MAKE(Hello, hello, .incarnation = incarnation_of(machine), .attempts = ids,
                        .n_attempts = count, .nodes = &machine->name, .n_nodes = 1,
                        .checked = machine->welcome != NULL, .sickness = sickness_of(machine),
                        .checks_mounts = true);
    end_send(machine->uplink, MAKE(Call, call, .body_case = CALL__BODY_HELLO, .hello = hello));
}

static void report(void *machine, const Ended *ended)
{
    machine_tell(machine,
                 (FromAgent){.body_case = FROM_AGENT__BODY_ENDED, .ended = (Ended *)ended});
}

static void hung_up(struct end *end, UNUSED bool on_purpose)
{
    struct machine *machine = end->owner;
    trace(NULL, "%s: has no connection", machine->name);
    machine->uplink = NULL;
    timer_stop(&machine->heart);
    attempts_disconnected(machine->attempts);
    /* One that was turned away waits longer, which saves time. */
    timer_set(&machine->dial, roll(50, machine->silent_beats < 0 ? 40000 : 3000), dial, machine);
}

static void beat(void *subject)
{
    struct machine *machine = subject;
    struct end *uplink = machine->uplink;
    if (++machine->silent_beats > HEARTBEATS_MISSED) {
        end_abandon(uplink, SECONDS(30));
        hung_up(uplink, false);
        return;
    }
    Heartbeat heartbeat = HEARTBEAT__INIT;
    machine_tell(machine,
                 (FromAgent){.body_case = FROM_AGENT__BODY_HEARTBEAT, .heartbeat = &heartbeat});
    timer_set(&machine->heart,
              machine->welcome ? machine->welcome->heartbeat_ms : FIRST_HEARTBEAT_MS, beat,
              machine);
}

void machine_check(struct machine *machine)
{
    const Welcome *welcome = machine->welcome;
    if (!welcome)
        return;
    Versions *versions = MAKE(Versions, versions, .kernel = TEXT("6.%d", machine->boots));
    NodeReport *findings = MAKE(NodeReport, node_report, .sickness = sickness_of(machine),
                                .versions = versions, .check = welcome->check);
    machine_tell(machine, (FromAgent){.body_case = FROM_AGENT__BODY_REPORT, .report = findings});
    for (size_t i = 0; i < welcome->n_mounts; i++) {
        MountReport *mount = MAKE(MountReport, mount_report, .name = welcome->mounts[i]->name,
                                  .path = welcome->mounts[i]->path);
        mount->state = machine->lacks_mount ? MOUNT_STATE__MOUNT_MISSING : MOUNT_STATE__MOUNTED;
        machine_tell(machine, (FromAgent){.body_case = FROM_AGENT__BODY_MOUNT, .mount = mount});
    }
}

static void reboot(void *machine)
{
    TALLY(REBOOTS);
    machine_crash(machine);
}

/* Somebody turns a node on again that was powered off. */
static void obey_power(struct machine *machine, PowerOrder *order)
{
    PowerResult *result = MAKE(PowerResult, power_result, .order = order);
    if (!world.is_calm && one_in(6))
        result->failure = "the hook failed";
    else if (strcmp(order->incarnation, incarnation_of(machine)) == 0)
        timer_set(&machine->revival, roll(0, 3000), reboot, machine);
    machine_tell(machine, (FromAgent){.body_case = FROM_AGENT__BODY_POWER, .power = result});
}

static void hear_echo(void *subject)
{
    const struct echo *echo = subject;
    if (!echo->end->is_open)
        return;
    TALLY(MESSAGES_REPEATED);
    attempts_told(((struct machine *)echo->end->owner)->attempts, echo->message, true_wall_ms());
}

/* A launch may come again at any time, and any order may come twice. */
static void repeat(struct machine *machine, const ToAgent *message)
{
    if (message->body_case == TO_AGENT__BODY_LAUNCH)
        echo_later(machine, hear_echo, message);
    else
        attempts_told(machine->attempts, message, true_wall_ms());
}

static void heard(struct end *end, struct bytes bytes)
{
    struct machine *machine = end->owner;
    machine->silent_beats = 0;
    ToAgent *message = wire_unpack(&world.arena, &to_agent__descriptor, bytes.data, bytes.length);
    if (message->body_case == TO_AGENT__BODY_HEARTBEAT)
        return;
    trace(message->body_case == TO_AGENT__BODY_WELCOME ? NULL : message, "%s <", machine->name);
    if (message->body_case == TO_AGENT__BODY_WELCOME) {
        machine->welcome = message->welcome;
        timer_set(&machine->heart, message->welcome->heartbeat_ms, beat, machine);
        machine_check(machine);
    } else if (message->body_case == TO_AGENT__BODY_POWER) {
        obey_power(machine, message->power);
    } else {
        attempts_told(machine->attempts, message, true_wall_ms());
        if (!world.is_calm && one_in(8))
            repeat(machine, message);
    }
}

static void dial(void *subject)
{
    struct machine *machine = subject;
    machine->uplink = desk_dial(&machine->cable, ADMIN, machine->name);
    if (!machine->uplink) {
        timer_set(&machine->dial, roll(500, 6000), dial, machine);
        return;
    }
    machine->uplink->heard = heard;
    machine->uplink->hung_up = hung_up;
    machine->uplink->owner = machine;
    machine->silent_beats = -1;
    timer_set(&machine->heart, FIRST_HEARTBEAT_MS, beat, machine);
    attempts_connected(machine->attempts);
}

static void start_agent(void *subject)
{
    static const struct attempt_effects effects = {start, tell_shepherd, erase, greet, report};
    struct machine *machine = subject;
    machine->attempts = attempts_new(&effects, machine);
    for (guint i = 0; i < machine->spool->len; i++)
        shepherd_adopt(machine->spool->pdata[i]);
    dial(machine);
}

static void stop_agent(struct machine *machine, int64_t most_silence_ms)
{
    if (machine->attempts)
        attempts_free(g_steal_pointer(&machine->attempts));
    end_abandon(g_steal_pointer(&machine->uplink), most_silence_ms);
    machine->welcome = NULL;
    timer_stop(&machine->dial);
    timer_stop(&machine->heart);
    timer_set(&machine->revival, roll(0, one_in(4) ? 300000 : 10000), start_agent, machine);
}

void machine_crash_agent(struct machine *machine)
{
    trace(NULL, "%s: its agent crashes", machine->name);
    stop_agent(machine, 5);
}

void machine_crash(struct machine *machine)
{
    trace(NULL, "%s: goes down", machine->name);
    stop_agent(machine, SECONDS(200));
    machine->boots++;
    for (guint i = machine->spool->len; i > 0; i--) {
        shepherd_kill(machine->spool->pdata[i - 1]);
        if (one_in(2)) /* its files were not synced */
            g_ptr_array_remove_index(machine->spool, i - 1);
    }
}

struct machine *machine_at(int position)
{
    return &machines[position];
}

struct machine *machine_named(const char *name)
{
    return &machines[name[1] - '0'];
}

void machines_begin(void)
{
    for (int i = 0; i < SITE_NODES; i++) {
        machines[i] = (struct machine){TEXT("n%d", i), .spool = g_ptr_array_new()};
        start_agent(&machines[i]);
    }
}

void machines_end(void)
{
    for (int i = 0; i < SITE_NODES; i++) {
        stop_agent(&machines[i], 0);
        g_ptr_array_unref(machines[i].spool);
    }
}
