/* network.h - connections. As with TCP, each keeps its order, and loses messages only by breaking.
 */
#ifndef SIMULATION_NETWORK_H
#define SIMULATION_NETWORK_H

#include "model/changes.h"
#include "world.h"

/* The way between one machine and the controllers. */
struct cable {
    int64_t cut_until_ms[2]; /* towards them, and back */
    int64_t slow_until_ms;
};

struct end {
    /* These three are its owner's to set. Neither function is called once it is closed. */
    void (*heard)(struct end *end, struct bytes message);
    void (*hung_up)(struct end *end, bool on_purpose);
    void *owner;

    bool is_open;
    struct end *other;
    struct cable *cable;
    int way; /* of what it receives */
    struct packet *first;
    struct packet *last;
};

/* Gives the machine's end, or NULL if the cable is cut. */
struct end *network_connect(struct cable *cable);

void end_send(struct end *end, const void *message);
void end_send_bytes(struct end *end, struct bytes message);

/* These accept NULL, and an end that is closed. After the first, what it sent still arrives. */
void end_close(struct end *end);
/* Its owner has died. Some of what it sent is lost, and the other end may not hear for a while. */
void end_abandon(struct end *end, int64_t most_silence_ms);
/* Both owners are told, and all that was on the way is lost. */
void end_reset(struct end *end);

#endif
