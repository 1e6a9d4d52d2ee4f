/* values.h - the kinds of value that keys of any section take. Private to src/site. */
#ifndef SITE_VALUES_H
#define SITE_VALUES_H

#include "site/reader.h"

#define ALL_NODES "all"

/* Each fills the type of field named beside it. */
key_fn value_read_name;        /* char * */
key_fn value_read_path;        /* char *, absolute */
key_fn value_read_line;        /* char *, of at most SITE_LONGEST_TEXT bytes */
key_fn value_read_text;        /* char *, as long as a path */
key_fn value_read_day;         /* char *, as in date.h */
key_fn value_read_day_or_time; /* likewise */
key_fn value_read_number;      /* uint32_t, above 0 */
key_fn value_read_big_number;  /* uint64_t, above 0 */
key_fn value_read_within;      /* uint32_t, from the row's `least` to its `most` */
key_fn value_read_factor;      /* double, 0 or more */
key_fn value_read_flag;        /* bool */
key_fn value_read_wire_flag;   /* the bool of a message, which is an int */
key_fn value_read_choice;      /* an enum or an int: its place among the row's `choices` */
key_fn value_read_size;        /* uint64_t, MiB above 0 */
key_fn value_read_bytes;       /* uint64_t, bytes of storage above 0 */
key_fn value_read_time;        /* int64_t, seconds above 0 */
key_fn value_read_pause;       /* the same, or 0 */
key_fn value_read_time_limit;  /* as value_read_time, or TIME_UNLIMITED */
key_fn value_read_period;      /* uint32_t, seconds above 0 */
key_fn value_read_hosts;       /* struct strlist, which the caller frees */
key_fn value_read_node_set;    /* struct bitmap * of declared nodes, which the caller frees */

/* Into a LIST_FIELD of char *, in place of what it had: as value_add_words, with the row's `check`
 * and `separators`. */
key_fn value_read_words;

/* The set of every position, for a key that is left out. The caller frees it. */
struct bitmap *value_all_of(size_t count);

/* A number from 0 to `most`, which may have a fraction. */
MUST_USE enum err_code value_parse_decimal(const struct value *value, int64_t most,
                                           long double *number, struct err *err);

/* Fails unless the value is a single piece of text. */
MUST_USE enum err_code value_check_text(const struct value *value, struct err *err);

/* Calls `read` on a single piece of text, or on each in a list. */
MUST_USE enum err_code value_read_each(struct reader *reader, const struct value *value,
                                       key_fn *read, void *field, struct err *err);

/* Adds one piece of text or a list of them, or none, to an array in the site's arena. With
 * `separators`, a piece may hold several words, and the blanks around each are dropped. */
struct word_list {
    char ***items;
    size_t *count;
    word_check_fn *check;
    const char *separators;
};
MUST_USE enum err_code value_add_words(struct reader *reader, const struct value *value,
                                       struct word_list list, struct err *err);

word_check_fn value_check_path;
word_check_fn value_check_printable;

bool value_is_unlimited(const struct value *value);

/* Whether it is "none", "never" or "false". */
bool value_is_none(const struct value *value);

/* A name is letters, digits and `punctuation`, and starts with a letter or digit. */
#define NAME_PUNCTUATION "._-"
MUST_USE enum err_code value_check_name(const char *name, const char *punctuation, struct err *err);

#endif
