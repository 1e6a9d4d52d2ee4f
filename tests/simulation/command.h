/* command.h - what users type. A command sends its call again, under one key, until it has an
 * answer or loses patience; and sometimes a stray copy of the call arrives too. */
#ifndef SIMULATION_COMMAND_H
#define SIMULATION_COMMAND_H

#include "network.h"
#include "people.h"

struct command {
    enum who who;
    enum tally tally; /* counts its success */
    /* May be NULL. It hears every reply, those to copies included. */
    void (*on_reply)(struct command *command, const Reply *reply);
    void *context;
    bool is_patient; /* it never gives up, so it must be answered in the end */

    Call *call;
    bool was_copied;
    bool is_over;
    int64_t give_up_ms;
    struct end *end;
    const Reply *first_change; /* the first reply that told of one */
};

void commands_begin(void);
struct cable *commands_cable(void);

/* The result lasts for the run. */
struct command *command_run(struct command wanted, Call call);
#define CALL(BODY, body, ...) ((Call){.body_case = CALL__BODY_##BODY, .body = (__VA_ARGS__)})

/* As when it is interrupted. */
void command_quit(struct command *command);

void commands_reset_a_connection(void);

/* One of the patient ones that are still waiting, or NULL. */
const struct command *commands_find_unanswered(void);

#endif
