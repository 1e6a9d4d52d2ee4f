/* purge_list.h - a list of one user's files, with the folders that lead to them. */
#ifndef FS_PURGE_PURGE_LIST_H
#define FS_PURGE_PURGE_LIST_H

#include "base/buf.h"
#include "fs/facts.h"
#include "model/purge.pb-c.h"

enum {
    PURGE_LIST_FILES = 16384, /* at most; so many share the syncs of a list */
};

/* Whether its indexes are in range, and its names can lead nowhere but down. */
bool purge_list_is_sound(const PurgeList *list);

/* In full, where `top` is the file system's. The caller frees it. */
char *purge_file_path(const char *top, const PurgeList *list, const PurgeFile *file);

/* As facts_open_beneath. */
int purge_list_open_folder(int top, const PurgeList *list, uint32_t folder);

/* Whether it is that very file, neither read nor written since. The ctime is not compared, since
 * our own moves change it. */
bool purge_file_matches(const PurgeFile *file, uint32_t uid, const struct facts *facts);

/* A file's name in quarantine: its slot's number and the start of its own name, padded. ext4
 * searches a folder's block name by name, and with short names that is half the cost of a move. */
struct slot {
    char text[40];
};

struct slot purge_file_slot(const PurgeFile *file);

/* A uid or a list's number, as a name. */
struct numeral {
    char text[sizeof "4294967295"];
};

struct numeral numeral_of(uint32_t number);

#endif
