/* site_file.h - the site that is in force, and replacing it with what the site file now says.
 *
 * A copy of the site in force is kept beside the store. The controller starts from that copy and
 * then reloads, so a file that is refused while it runs is refused when it starts as well.
 *
 * A new site gets a new core, loaded from the store, and every connection is cut, as at a restart.
 * Nodes keep their links, and their agents greet the new core. The asker's connection is cut too:
 * its call comes again, finds nothing left to change, and is answered.
 *
 * Under PostgreSQL the store's site is the one in force, and another head may have put it there.
 * So each head notes its own file as it last saw it, and takes that file again only once it has
 * been changed.
 */
#ifndef CONTROLLER_SITE_FILE_H
#define CONTROLLER_SITE_FILE_H

#include "controller/server.h"

/* Reads the file, which a head's controller may not be allowed to later. */
struct site_file *site_file_new(struct server *server, const char *folder);
void site_file_free(struct site_file *file);

/* Before there is an engine: sets the server's site. */
MUST_USE enum err_code site_file_choose_first(struct site_file *file, struct err *err);

/* Then: the URL of the store, which the caller frees; NULL for SQLite. */
char *site_file_choose_database(const struct site_file *file);

/* Whether no site has ever been in force in this folder. */
bool site_file_is_new(const struct site_file *file);

/* Of the site in force. */
const struct buf *site_file_text(const struct site_file *file);

/* While there is no engine: takes the store's site. */
MUST_USE enum err_code site_file_inherit(struct site_file *file, const struct buf *text,
                                         struct err *err);

/* Once there is one: moves on to the file that was read, or else logs why not. */
void site_file_catch_up(struct site_file *file);

/* Does it from the loop, soon. */
void site_file_reload(struct site_file *file, peer_id asker);

/* Why the file was refused the last time; empty if it was not. */
const char *site_file_problem(const struct site_file *file);

/* Puts the same site in force afresh, with these sizes for its pools' nodes. */
void site_file_learn(struct site_file *file, const Learnt *learnt);

#endif
