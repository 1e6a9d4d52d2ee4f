/* intake.h - filling the store that a restore or a move makes. It is used as the controller. */
#ifndef ADMIN_STORE_INTAKE_H
#define ADMIN_STORE_INTAKE_H

#include "model/archive.pb-c.h"
#include "model/bundle.pb-c.h"
#include "store/transfer.h"

/* Set the place, and zero the rest. */
struct intake {
    struct store_place place;
    struct transfer_fill *fill;
    ArchiveMarks marks;
};

void intake_close(struct intake *intake);

/* ERR_EXISTS if the store holds anything. One in SQLite that was moved away is set aside. */
MUST_USE enum err_code intake_open(struct intake *intake, struct err *err);

MUST_USE enum err_code intake_add(struct intake *intake, const struct change *change,
                                  struct err *err);

/* Adds an entry to the audit log and, under PostgreSQL, the manifest's files. Commits nothing. */
MUST_USE enum err_code intake_round_off(struct intake *intake, const Manifest *manifest,
                                        const char *action, const char *detail, struct err *err);

/* The marks of an earlier move, which must not pass to another store. */
bool intake_is_removal(const struct change *change);

#endif
