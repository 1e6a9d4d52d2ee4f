/* engine.h - drives the core: gives it the time, commits its changes in groups on the store's
 * thread, and lets its messages go once they are true. Its host has the clocks and the thread.
 *
 * When a commit fails, whatever was waiting is dropped, the core is loaded afresh, and every
 * connection is cut. Commands then send their calls again, and agents say Hello again.
 *
 * With a term, a failed commit or the end of that term instead leaves it inert: nothing more is
 * committed or sent, and it can only be closed.
 */
#ifndef CONTROLLER_ENGINE_H
#define CONTROLLER_ENGINE_H

#include "controller/engine_host.h"
#include "controller/outbox.h"
#include "controller/timings.h"
#include "core/core.h"
#include "store/store.h"
#include "tls/grant.h"

struct engine;

struct engine_hooks {
    /* Its frame is empty for a reply that was NULL. */
    void (*deliver)(void *context, const struct letter *letter);
    /* What the peer is to get in place of a reply, in the arena; NULL if it has gone. */
    const Reply *(*prepare)(void *context, peer_id peer, const Reply *reply, struct arena *arena);
    /* The old core is about to go. */
    void (*cut_all)(void *context);
    void *context;
    const struct grant_key *grant_key;
    /* Completes a reply that the core gave by itself, and passes it to engine_reply. */
    void (*answer_waiter)(void *context, peer_id peer, const Reply *reply);
    /* Whether the next commit has enough, so that what can wait should. It may be NULL. */
    void (*note_backlog)(void *context, bool is_enough);
    /* Whether a call has been read, and is about to be served. It may be NULL. */
    bool (*has_new_caller)(void *context);
};

/* Takes over the host and the store, even on failure, and loads the store. `term` may be NULL. The
 * caller owns the result. */
MUST_USE enum err_code engine_new(struct engine_host *host, const struct site *site,
                                  struct store *store, const struct store_term *term,
                                  struct engine_hooks hooks, struct engine **engine,
                                  struct err *err);

/* Finishes the commit in hand. Fails if the engine had given up, for want of a store. */
MUST_USE enum err_code engine_close(struct engine *engine, struct err *err);

/* Blocks until all that has changed is stored, or has been dropped for a failed commit. */
void engine_flush(struct engine *engine);

/* Flushes, so that what is judged is what a new core would load, and says whether that core could
 * be on `site`. */
MUST_USE enum err_code engine_check_site(struct engine *engine, const struct site *site,
                                         struct err *err);

/* Straight after a flush: cuts every connection, and loads a new core on `site`. */
void engine_change_site(struct engine *engine, const struct site *site);

/* The core, told the time, for one event. What follows from it is seen to afterwards. */
struct core *engine_core(struct engine *engine);

/* As core_answer, but a call that is `durable` is refused while nothing can be stored, unless it
 * is a retry of one that was. */
Reply *engine_answer(struct engine *engine, const struct caller *caller, const Call *call,
                     bool durable, const JobList *recalled, struct arena *arena);

/* Loads a new core, which has been told the time. */
MUST_USE enum err_code engine_load_core(struct store *store, struct core *core, struct err *err);

/* It starts afresh whenever the core does. */
struct timings *engine_timings(const struct engine *engine);

/* Until it is called with NULL, the core's lines are logged only as far as the gate admits. */
void engine_gate_log(struct engine *engine, struct log_gate *gate);

/* Sent once all that has happened so far is durable. */
void engine_reply(struct engine *engine, peer_id peer, const Reply *reply);

/* The same, but it waits only for what the call relies on; see reliance.h. The peer must have no
 * earlier reply still to come. */
void engine_reply_to_call(struct engine *engine, peer_id peer, const Call *call,
                          const Reply *reply);

/* Straight after a flush, and only with a term: commits records that the core knows nothing of. */
MUST_USE enum err_code engine_commit_aside(struct engine *engine, struct changes *changes,
                                           struct err *err);

/* Fails once it is inert. */
MUST_USE enum err_code engine_check_leading(const struct engine *engine, struct err *err);

/* Fails while nothing at all can be stored. */
MUST_USE enum err_code engine_check_writable(const struct engine *engine, struct err *err);

#endif
