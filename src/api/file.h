/* file.h - what the handlers of users' files share. The kernel alone says what a user may reach.
 *
 * In JSON, a byte NN of a name that is not UTF-8 is the character U+EFNN. The bytes of a real
 * character of that range are written so too, and so every name comes back as it was.
 */
#ifndef API_FILE_H
#define API_FILE_H

#include <sys/stat.h>

#include "api/handler.h"

/* These results live in the arena. */
char *file_name_to_text(struct arena *arena, const char *name);
char *file_name_of_text(struct arena *arena, const char *text);
json_t *file_name_json(const char *name);

/* In full and tidy, from the user's home, which NULL means too. */
char *file_path_of_text(struct arena *arena, const char *text);

/* A hidden name in the folder of `path`, which is the same for the same `tag`; for NULL, new. */
char *file_beside(struct arena *arena, const char *path, const char *tag, const char *ending);

/* The code that fits an errno; and err_sys with that code, in which `deed` is as in "open". */
enum err_code file_code_of(int cause);
enum err_code file_fail(const char *deed, const char *path, struct err *err);

/* Refuses a folder, and neither waits for a FIFO nor opens a device. It follows links. */
MUST_USE enum err_code file_open_plain(const char *path, int flags, int *fd, struct stat *facts,
                                       struct err *err);

/* Whether something could be put at `path`. Only a plain file or a link is ever overwritten. */
MUST_USE enum err_code file_check_place(const char *path, bool overwrite, struct err *err);

/* Renames, under that rule. ERR_UNSUPPORTED if the two are on different file systems. */
MUST_USE enum err_code file_put_in_place(const char *from, const char *to, bool overwrite,
                                         struct err *err);

/* Of what a link leads to, or else of the link. It mounts nothing, and takes cached facts. */
bool file_look(int folder, const char *name, struct statx *facts);

/* So that a browser saves what follows under `name`, or else shows it. */
void file_add_download_headers(struct api_request *request, const char *name, bool is_inline);

/* A FileEntry of the description. */
json_t *file_describe(const char *path);

#endif
