/* mentions.h - the paths and variables that a script or a command line names.
 *
 * It reads words, not a language, so it serves any interpreter. It looks at no file.
 */
#ifndef CLI_MENTIONS_H
#define CLI_MENTIONS_H

#include "model/footprint.h"

/* Set the first three fields, and zero the rest. There are three sets, so that many words of one
 * kind leave the others exact. */
struct mentions {
    const Batch *batch;
    ProtobufCBinaryData environment; /* the job's; if it is empty, this process's is used */
    struct arena *arena;

    struct path_set full;
    struct path_set relative; /* each from where the script then is */
    struct path_set variables;

    bool changes_folder; /* the next two are of its last `cd`; either may be NULL */
    char *entered_variable;
    char *entered_path;
};

/* Comments are passed over. */
void mentions_read_text(struct mentions *mentions, const char *text, size_t length);

/* An argument may also be one path, whatever is in it. */
void mentions_read_argument(struct mentions *mentions, const char *argument);

#endif
