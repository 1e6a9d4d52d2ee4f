/* table.h - the ruled or parsable tables of sacctmgr, sshare, sreport and sstat. */
#ifndef CLI_SLURM_TABLE_H
#define CLI_SLURM_TABLE_H

#include "base/options.h"
#include "dialect/slurm/json.h"

struct table_style {
    bool json;
    bool no_header;
    bool delimited;
    bool delimited_and_ended;
};

/* Rows for settings with a member `style`. The last is --noheader. */
/* clang-format off */
#define TABLE_OPTIONS(type) \
    SLURM_JSON_OPTIONS(offsetof(type, style.json)), \
    {"parsable", 'p', NULL, option_set_flag, offsetof(type, style.delimited_and_ended), \
     "a | after each field"}, \
    {"parsable2", 'P', NULL, option_set_flag, offsetof(type, style.delimited), \
     "a | between the fields"}, \
    {"noheader", 'n', NULL, option_set_flag, offsetof(type, style.no_header), \
     "leave out the header"}
/* clang-format on */

/* Sets the field's columns wide and to the left, for indented names, unless a width was given. */
void table_make_room_for_tree(struct slurm_layout *layout, const struct slurm_field *field);

/* Writes an array of rows, each of `row_size` bytes, to standard output. */
void table_print(struct table_style style, struct slurm_layout *layout, const void *rows,
                 size_t count, size_t row_size);

/* The same as JSON: an object of text for each row, under the key "rows". */
void table_print_json(struct slurm_layout *layout, const void *rows, size_t count, size_t row_size);

#endif
