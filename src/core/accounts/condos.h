/* condos.h - who belongs to each condo: the owners whom the site file names, and the members whom
 * they have added. Both have the same rights on its nodes. */
#ifndef CORE_ACCOUNTS_CONDOS_H
#define CORE_ACCOUNTS_CONDOS_H

#include "base/strlist.h"
#include "core/jobs/admission.h"

struct condos *condos_new(const struct site *site);
void condos_free(struct condos *condos);
MUST_USE enum err_code condos_load(struct condos *condos, struct bytes body, struct err *err);
size_t condos_record_count(const struct condos *condos);

/* Notes in the request, which is in the arena, the owner's groups that own some condo. */
void condos_note_groups(const struct core *core, const struct roster *roster, const Owner *owner,
                        JobRequest *request, struct arena *arena);

/* Does that for the jobs that came before the site file's present groups. Only the first call that
 * has a roster does anything. */
void condos_catch_up(struct core *core, const struct roster *roster);

bool condo_has(const struct core *core, const struct site_condo *condo, const Owner *owner,
               const JobRequest *request);
MUST_USE enum err_code condo_check_member(const struct core *core, const struct site_condo *condo,
                                          const Owner *owner, const JobRequest *request,
                                          struct err *err);

/* The job's resources as the scheduler is to see them, with its own condos and without the
 * partitions of others. It fails if that leaves none. The lists are in the arena. */
MUST_USE enum err_code condos_resolve(const struct core *core, const Job *record,
                                      struct arena *arena, Resources *resources, struct err *err);

/* Whether the user is one of the members who were added. */
bool condo_has_added(const struct core *core, const struct site_condo *condo, const char *user);

/* Those members, by name. The caller frees the array, and not the members. */
GPtrArray *condo_members(const struct core *core, const struct site_condo *condo);

MUST_USE enum err_code condos_change_members(struct core *core, const struct caller *caller,
                                             const ChangeCondoMembers *change, struct err *err);

CondoList *condos_describe(const struct core *core, struct arena *arena);

/* Whether the caller may drain these nodes as the owner of their condos. */
bool condos_let_drain(const struct core *core, const struct caller *caller, const char *nodes);

/* Sets home_condo: the user's condo that the job runs on, or else the first of theirs in the site.
 */
void condos_note_home(const struct core *core, const Job *record, Placement *placement);

#endif
