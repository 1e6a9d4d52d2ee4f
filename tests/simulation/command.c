#include "command.h"

#include "desk.h"
#include "model/limits.h"
#include "model/wire.h"

static struct {
    struct cable cable;
    struct command **all;
    size_t n_all;
} commands;

static void send_call(void *subject);

void commands_begin(void)
{
    commands = (__typeof__(commands)){0};
}

struct cable *commands_cable(void)
{
    return &commands.cable;
}

static bool tells_of_a_change(const Call *call, const Reply *reply)
{
    if (reply->body_case == REPLY__BODY_ACTED)
        return reply->acted->job_count > 0;
    return reply->body_case == REPLY__BODY_RESERVATION || reply->body_case == REPLY__BODY_REPAIRS ||
           (reply->body_case == REPLY__BODY_SUBMITTED && !call->submit->test_only);
}

static void check_against_earlier(struct command *command, const Reply *reply)
{
    if (!tells_of_a_change(command->call, reply) ||
        command->call->body_case == CALL__BODY_LIST_REPAIRS)
        return;
    if (!command->first_change)
        command->first_change = reply;
    if (wire_compare(command->first_change, reply) != 0)
        broken("a retried key acts once", "one call was told {%s}, and then {%s}",
               spelt(command->first_change), spelt(reply));
}

static void heard(struct end *end, struct bytes bytes)
{
    struct command *command = end->owner;
    const Reply *reply = wire_unpack(&world.arena, &reply__descriptor, bytes.data, bytes.length);
    trace(reply, "%s <", name_of(command->who));
    check_against_earlier(command, reply);
    command->give_up_ms = world.now_ms + SECONDS(CALL_PATIENCE_S);
    if (!reply->more) {
        end_close(end);
        command->is_over |= end == command->end;
        tallies[command->tally] += reply->body_case != REPLY__BODY_FAILURE;
    }
    if (command->on_reply)
        command->on_reply(command, reply);
}

static void hung_up(struct end *end, UNUSED bool on_purpose)
{
    struct command *command = end->owner;
    if (end != command->end)
        return;
    TALLY(CALLS_SENT_AGAIN);
    after(roll(10, 2000), send_call, command);
}

static struct end *dial_and_send(struct command *command)
{
    struct end *end = desk_dial(&commands.cable, command->who, NULL);
    if (!end)
        return NULL;
    end->heard = heard;
    end->hung_up = hung_up;
    end->owner = command;
    end_send(end, command->call);
    return end;
}

static void send_call(void *subject)
{
    struct command *command = subject;
    if (command->is_over)
        return;
    if (!command->is_patient && world.now_ms > command->give_up_ms) {
        TALLY(CALLS_GIVEN_UP);
        command->is_over = true;
        return;
    }
    command->end = dial_and_send(command);
    if (!command->end)
        after(roll(500, 5000), send_call, command);
}

static void send_copy(void *command)
{
    TALLY(MESSAGES_REPEATED);
    dial_and_send(command);
}

struct command *command_run(struct command wanted, Call call)
{
    struct command *command = arena_copy(&world.arena, &wanted, sizeof wanted);
    PUSH(&commands, all, command);
    call.base = (ProtobufCMessage)PROTOBUF_C_MESSAGE_INIT(&call__descriptor);
    call.key = (ProtobufCBinaryData){sizeof commands.n_all,
                                     arena_copy(&world.arena, &commands.n_all, sizeof(size_t))};
    call.reason = "for the simulation";
    command->call = arena_copy(&world.arena, &call, sizeof call);
    command->give_up_ms = world.now_ms + SECONDS(CALL_PATIENCE_S);
    command->was_copied = !world.is_calm && !command->is_patient && one_in(8);
    if (command->was_copied)
        after(roll(0, one_in(2) ? 5 : 30000), send_copy, command);
    send_call(command);
    return command;
}

void command_quit(struct command *command)
{
    command->is_over = true;
    end_close(command->end);
}

void commands_reset_a_connection(void)
{
    for (size_t i = commands.n_all; i > 0; i--)
        if (one_in(2))
            end_reset(commands.all[i - 1]->end);
}

const struct command *commands_find_unanswered(void)
{
    for (size_t i = 0; i < commands.n_all; i++)
        if (commands.all[i]->is_patient && !commands.all[i]->is_over)
            return commands.all[i];
    return NULL;
}
