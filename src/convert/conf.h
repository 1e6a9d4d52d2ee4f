/* conf.h - Slurm's files as lines of Key=value, which remember what has been taken from them.
 *
 * Whatever nobody took is what an import left out. Everything lives in the `conf`'s arena.
 */
#ifndef CONVERT_CONF_H
#define CONVERT_CONF_H

#include <glib.h>
#include <stdbool.h>

#include "base/arena.h"
#include "base/buf.h"
#include "base/err.h"
#include "base/strlist.h"

/* Of all the files of one import together. */
enum {
    CONF_MOST_BYTES = 32 << 20,
    CONF_MOST_FILES = 10000,
    CONF_MOST_DEPTH = 16,
    CONF_MOST_PAIRS = 256, /* of one line, with its defaults */
};

/* A comment that starts so holds, in JSON, keys of the site file for which Slurm has none. */
#define CONF_REMARK "# drover: "

struct conf_pair {
    const char *key;
    const char *value;
    bool taken;
};

struct conf_line {
    const char *file;
    size_t number;
    size_t order;             /* among the lines of all files */
    struct conf_pair **pairs; /* the first tells what the line is about */
    size_t count;
    const char *remark; /* NULL if it has none */
};

struct conf_lines {
    struct conf_line **items;
    size_t count;
};

/* A zeroed one is empty. */
struct conf {
    struct arena arena;
    struct conf_lines all;
    struct conf_note *notes;
    size_t note_count;
};

void conf_free(struct conf *conf);

/* An empty line, which is added to `lines` too. `file` must last as long as the conf. */
struct conf_line *conf_add_line(struct conf *conf, struct conf_lines *lines, const char *file,
                                size_t number);
MUST_USE enum err_code conf_add_pair(struct conf *conf, struct conf_line *line, const char *key,
                                     const char *value, struct err *err);

/* Puts the line's pairs over those of `defaults`, in a new line that shares them. */
MUST_USE enum err_code conf_overlay(struct conf *conf, const struct conf_line *defaults,
                                    const struct conf_line *line, struct conf_line **both,
                                    struct err *err);

/* Keys match in any case, and the last of a name counts. NULL if there is none. */
bool conf_is(const struct conf_line *line, const char *first_key);
struct conf_pair *conf_find(const struct conf_line *line, const char *key);

/* Marks the pair as taken. NULL too if the value is empty. */
const char *conf_take(const struct conf_line *line, const char *key);

/* Adds the pieces of its value that lie between any of the separators. */
void conf_take_words(const struct conf_line *line, const char *key, const char *separators,
                     struct strlist *words);

/* Leaves *number alone if there is none, or it is unlimited. */
MUST_USE enum err_code conf_take_number(const struct conf_line *line, const char *key, int64_t most,
                                        int64_t *number, struct err *err);

/* Likewise for a time in Slurm's forms, in which 0 and over 100 years are unlimited too. */
MUST_USE enum err_code conf_take_time(const struct conf_line *line, const char *key,
                                      int64_t *seconds, struct err *err);

/* Takes the pair if its value is one of the words, which have commas between them. */
bool conf_take_if(const struct conf_line *line, const char *key, const char *words);

/* Whether the two lists, with commas, have a word in common, in any case. `list` may be NULL. */
bool conf_list_has(const char *list, const char *words);

/* Puts the file, the line and the key, if that is not NULL, before the error's message. */
enum err_code conf_blame(const struct conf_line *line, const char *key, struct err *err);

/* err_set, for a fault on that line. */
#define conf_fail(line, err, code, ...) \
    (err_fill(err, code, __VA_ARGS__), conf_blame(line, NULL, err), err_yield(code))

void conf_note(struct conf *conf, const struct conf_line *line, const char *format, ...)
    PRINTF_LIKE(3, 4);

/* Notes all that has not been taken. */
void conf_note_leftovers(struct conf *conf);

/* As "FILE:LINE: text", in the order of the lines. */
void conf_format_notes(struct conf *conf, struct buf *out);

#endif
