/* people.h - the users. Each is in the group "even" or "odd", by their uid. */
#ifndef SIMULATION_PEOPLE_H
#define SIMULATION_PEOPLE_H

#include "core/access/roster.h"

enum who {
    ADMIN,
    ALICE,
    BOB,
    CAROL,
    DAVE,
};

char *name_of(enum who who);
Owner identity_of(enum who who);
enum roster_finding people_look_up(const char *name, bool is_group, uint32_t *id);

#endif
