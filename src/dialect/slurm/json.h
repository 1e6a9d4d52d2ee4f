/* json.h - the documents of --json. Those of jobs and nodes have the shape of Slurm's v0.0.38, and
 * take their values from the same fields as the columns do. They are written a row at a time. */
#ifndef DIALECT_SLURM_JSON_H
#define DIALECT_SLURM_JSON_H

#include "base/options.h"
#include "dialect/slurm/columns.h"

#define SLURM_JSON_VERSION "v0.0.38"

/* Sets a bool, and refuses any other version. */
option_fn slurm_option_json;

/* clang-format off */
#define SLURM_JSON_OPTIONS(offset) \
    {"json", 0, "[VERSION]", slurm_option_json, offset, "print JSON"}, \
    {"yaml", 0, "[VERSION]", .help = "use --json, which is YAML too", .support = OPTION_REFUSED}
/* clang-format on */

enum slurm_json_form {
    SLURM_JSON_LITERAL, /* `source` is the JSON itself; for the next few, it names a field */
    SLURM_JSON_TEXT,    /* empty in place of "(null)" or "N/A" */
    SLURM_JSON_TEXT_OR_NULL,
    SLURM_JSON_NUMBER, /* null if the cell is none */
    SLURM_JSON_FLAG,
    SLURM_JSON_LIST,    /* of what commas separate */
    SLURM_JSON_INSTANT, /* in seconds; 0 if it is unknown */
    SLURM_JSON_CPU_TIME,
    SLURM_JSON_EXIT_CODE,
    SLURM_JSON_TRES, /* with memory in MiB */
    SLURM_JSON_OWN,  /* `add` writes it */
    SLURM_JSON_OPEN, /* an object, of the keys up to its close */
    SLURM_JSON_CLOSE,
};

struct slurm_json_key {
    const char *name;
    enum slurm_json_form form;
    const char *source;
    void (*add)(struct buf *out, const void *row);
};

struct slurm_json_shape {
    const struct slurm_json_key *keys;
    size_t count;
    const struct slurm_fields *fields;
};

/* Over slurm_rows, of which the second needs a view in MiB; and over slurm_listed_nodes. */
extern const struct slurm_json_shape slurm_queue_json;
extern const struct slurm_json_shape slurm_history_json;
extern const struct slurm_json_shape slurm_history_step_json;
extern const struct slurm_json_shape slurm_node_json;

/* Set `shape` in a zeroed one. */
struct slurm_json_writer {
    const struct slurm_json_shape *shape;
    const struct slurm_field **fields;
    struct buf cell;
};

void slurm_json_writer_free(struct slurm_json_writer *writer);
#define AUTO_SLURM_JSON __attribute__((cleanup(slurm_json_writer_free)))

/* An object that the caller closes, with more keys if it likes. */
void slurm_json_open_row(struct buf *out, struct slurm_json_writer *writer, const void *row);

/* A whole object of a layout's columns, under their headers. */
void slurm_json_add_columns(struct buf *out, struct slurm_layout *layout, const void *row);

/* A whole object of a line of Key=value words, in which no value has a blank. */
void slurm_json_add_words(struct buf *out, const char *line);

/* The document around a list, and what goes before the item at `position` in it. */
void slurm_json_begin(struct buf *out, const char *list);
void slurm_json_separate(struct buf *out, size_t position);
void slurm_json_end(struct buf *out);

#endif
