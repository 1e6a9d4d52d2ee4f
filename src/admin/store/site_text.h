/* site_text.h - the key `store` in the text of a site file. Results live in the arena. */
#ifndef ADMIN_STORE_SITE_TEXT_H
#define ADMIN_STORE_SITE_TEXT_H

#include <protobuf-c/protobuf-c.h>

#include "base/arena.h"
#include "base/err.h"

/* *database is NULL for SQLite. */
MUST_USE enum err_code site_text_database(ProtobufCBinaryData text, struct arena *arena,
                                          const char **database, struct err *err);

/* Reads a value of the key, as typed on the command line. */
MUST_USE enum err_code site_text_read_store(const char *typed, struct arena *arena,
                                            const char **database, struct err *err);

/* Changes or adds that one line, and leaves all else as it was typed. */
MUST_USE enum err_code site_text_set_database(ProtobufCBinaryData *text, const char *database,
                                              struct arena *arena, struct err *err);

#endif
