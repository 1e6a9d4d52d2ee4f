/* promises.h - what users were told and what nodes ran, kept apart from the controller, and held
 * against its store.
 *
 * Each submission has a ticket, whose number is the job's comment.
 */
#ifndef SIMULATION_PROMISES_H
#define SIMULATION_PROMISES_H

#include "core/state.h"
#include "head.h"

struct ticket;

void promises_begin(void);
void promises_end(void);

struct ticket *promises_issue_ticket(Submit *submit);
void promises_note_acknowledged(struct ticket *ticket, uint64_t job_id);
void promises_note_refused(struct ticket *ticket);

void promises_note_start(const Launch *launch);
void promises_note_success(const Job *job);

/* Of a core that was just loaded from the leader's store. */
void promises_check(struct head *leader, const struct core *loaded);

/* Reads the whole of history. The second also wants all of it to have ended. */
void promises_audit(struct head *leader);
void promises_audit_finally(struct head *leader);

#endif
