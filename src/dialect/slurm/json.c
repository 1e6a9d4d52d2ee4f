#include "dialect/slurm/json.h"

#include <assert.h>
#include <inttypes.h>
#include <string.h>

#include "base/number.h"
#include "base/strlist.h"
#include "base/text.h"
#include "dialect/slurm/version.h"
#include "sheet/unicode.h"

enum {
    MICROSECONDS = 1000000,
    FIRST_SITE_TRES = 1001,
};

enum err_code slurm_option_json(void *settings, const struct option_spec *option, const char *value,
                                struct err *err)
{
    if (value && strcmp(value, SLURM_JSON_VERSION) != 0 && strcmp(value, "latest") != 0)
        return err_set(err, ERR_UNSUPPORTED, "the only version is " SLURM_JSON_VERSION);
    return option_set_flag(settings, option, NULL, err);
}

void slurm_json_writer_free(struct slurm_json_writer *writer)
{
    free(writer->fields);
    buf_free(&writer->cell);
}

static bool is_absent(const char *cell)
{
    return !*cell || strcmp(cell, "(null)") == 0 || strcmp(cell, "N/A") == 0;
}

static bool is_number(const char *cell)
{
    uint64_t value = 0;
    const char *digits = cell + (*cell == '-');
    bool is_padded = digits[0] == '0' && digits[1];
    return !is_padded && number_scan(&digits, &value) && !*digits;
}

static void add_list(struct buf *out, const char *cell)
{
    AUTO_STRLIST struct strlist items = {0};
    strlist_split(&items, is_absent(cell) ? "" : cell, ",");
    buf_add_char(out, '[');
    for (size_t i = 0; i < items.count; i++) {
        buf_add_text(out, i ? ", " : "");
        unicode_add_json(out, items.items[i]);
    }
    buf_add_char(out, ']');
}

/* Of "3:0" or "0:9". */
static void add_exit_code(struct buf *out, const char *cell)
{
    char *colon = NULL;
    unsigned long status = strtoul(cell, &colon, 10);
    int signal = (int)strtol(colon + (*colon == ':'), NULL, 10);
    if (!signal) {
        buf_printf(out, "{\"status\": \"%s\", \"return_code\": %lu}", status ? "ERROR" : "SUCCESS",
                   status);
        return;
    }
    buf_printf(out,
               "{\"status\": \"SIGNALED\", \"signal\": {\"signal_id\": %d, \"name\": ", signal);
    unicode_add_json(out, strsignal(signal));
    buf_add_text(out, "}}");
}

static size_t tres_id(const char *entry)
{
    static const char *const numbered[] = {"cpu=", "mem=", "energy=", "node=", "billing="};
    for (size_t i = 0; i < COUNT_OF(numbered); i++)
        if (text_starts_with(entry, numbered[i]))
            return i + 1;
    return FIRST_SITE_TRES;
}

static int compare_tres(const void *left, const void *right)
{
    const char *a = *(char *const *)left;
    const char *b = *(char *const *)right;
    return tres_id(a) == tres_id(b) ? strcmp(a, b) : COMPARE(tres_id(a), tres_id(b));
}

/* Of "cpu=2,mem=100M,gres/gpu=1". */
static void add_tres(struct buf *out, const char *cell)
{
    AUTO_STRLIST struct strlist items = {0};
    strlist_split(&items, cell, ",");
    if (items.count > 1)
        qsort(items.items, items.count, sizeof(char *), compare_tres);
    buf_add_char(out, '[');
    for (size_t i = 0; i < items.count; i++) {
        char *amount = items.items[i];
        size_t id = tres_id(amount);
        char *name = strsep(&amount, "=");
        const char *type = strsep(&name, "/");
        buf_printf(out, "%s{\"type\": \"%s\", \"name\": ", i ? ", " : "", type);
        if (name)
            unicode_add_json(out, name);
        else
            buf_add_text(out, "null");
        buf_printf(out, ", \"id\": %zu, \"count\": %llu}", id,
                   amount ? strtoull(amount, NULL, 10) : 0);
    }
    buf_add_char(out, ']');
}

static void add_cell(struct buf *out, enum slurm_json_form form, const char *cell)
{
    if (form == SLURM_JSON_NUMBER)
        buf_add_text(out, is_number(cell) ? cell : "null");
    else if (form == SLURM_JSON_FLAG)
        buf_add_text(out, strcmp(cell, "0") == 0 ? "false" : "true");
    else if (form == SLURM_JSON_LIST)
        add_list(out, cell);
    else if (form == SLURM_JSON_EXIT_CODE)
        add_exit_code(out, cell);
    else if (form == SLURM_JSON_TRES)
        add_tres(out, cell);
    else if (is_absent(cell))
        buf_add_text(out, form == SLURM_JSON_TEXT ? "\"\"" : "null");
    else
        unicode_add_json(out, cell);
}

static void add_value(struct buf *out, struct slurm_json_writer *writer, size_t index,
                      const void *row)
{
    const struct slurm_json_key *key = &writer->shape->keys[index];
    const struct slurm_field *field = writer->fields[index];
    if (key->form == SLURM_JSON_LITERAL || key->form == SLURM_JSON_OPEN) {
        buf_add_text(out, key->form == SLURM_JSON_OPEN ? "{" : key->source);
    } else if (key->form == SLURM_JSON_OWN) {
        key->add(out, row);
    } else if (key->form == SLURM_JSON_INSTANT) {
        int64_t instant_ms = field->number(row);
        number_format(out, instant_ms == INT64_MAX ? 0 : (uint64_t)instant_ms / 1000, 0);
    } else if (key->form == SLURM_JSON_CPU_TIME) {
        buf_printf(out, "{\"seconds\": %" PRId64 ", \"microseconds\": %" PRId64 "}",
                   field->number(row) / MICROSECONDS, field->number(row) % MICROSECONDS);
    } else {
        buf_truncate(&writer->cell, 0);
        slurm_field_print(&writer->cell, field, row);
        add_cell(out, key->form, buf_text(&writer->cell));
    }
}

static void find_fields(struct slurm_json_writer *writer)
{
    const struct slurm_json_shape *shape = writer->shape;
    writer->fields = xcalloc(shape->count, sizeof(const struct slurm_field *));
    for (size_t i = 0; i < shape->count; i++) {
        const struct slurm_json_key *key = &shape->keys[i];
        if (key->form == SLURM_JSON_LITERAL || key->form >= SLURM_JSON_OWN)
            continue;
        writer->fields[i] = slurm_field_by_name(shape->fields, key->source);
        assert(writer->fields[i]);
    }
}

static void add_key(struct buf *out, const char *name)
{
    buf_add_text(out, out->data[out->len - 1] == '{' ? "" : ", ");
    unicode_add_json(out, name);
    buf_add_text(out, ": ");
}

void slurm_json_open_row(struct buf *out, struct slurm_json_writer *writer, const void *row)
{
    if (!writer->fields)
        find_fields(writer);
    buf_add_char(out, '{');
    for (size_t i = 0; i < writer->shape->count; i++) {
        if (writer->shape->keys[i].form == SLURM_JSON_CLOSE) {
            buf_add_char(out, '}');
            continue;
        }
        add_key(out, writer->shape->keys[i].name);
        add_value(out, writer, i, row);
    }
}

void slurm_json_add_columns(struct buf *out, struct slurm_layout *layout, const void *row)
{
    buf_add_char(out, '{');
    for (size_t i = 0; i < layout->count; i++) {
        const struct slurm_field *field = layout->columns[i].field;
        if (!field)
            continue;
        buf_truncate(&layout->cell, 0);
        if (!layout->is_blank || !layout->is_blank(field, row))
            slurm_field_print(&layout->cell, field, row);
        const char *cell = buf_text(&layout->cell);
        add_key(out, field->header ? field->header : field->name);
        unicode_add_json(out, cell + strspn(cell, " "));
    }
    buf_add_char(out, '}');
}

void slurm_json_add_words(struct buf *out, const char *line)
{
    AUTO_STRLIST struct strlist words = {0};
    strlist_split(&words, line, " \n");
    buf_add_char(out, '{');
    for (size_t i = 0; i < words.count; i++) {
        char *value = words.items[i];
        add_key(out, strsep(&value, "="));
        add_cell(out, SLURM_JSON_TEXT, value ? value : "");
    }
    buf_add_char(out, '}');
}

void slurm_json_begin(struct buf *out, const char *list)
{
    buf_printf(out,
               "{\n  \"meta\": {\"plugin\": {\"type\": \"openapi/" SLURM_JSON_VERSION
               "\", \"name\": \"Drover\"}, \"Slurm\": {\"version\": " SLURM_VERSION_JSON
               ", \"release\": \"" SLURM_VERSION "\"}},\n  \"errors\": [],\n  \"%s\": [",
               list);
}

void slurm_json_separate(struct buf *out, size_t position)
{
    buf_add_text(out, position ? ",\n    " : "\n    ");
}

void slurm_json_end(struct buf *out)
{
    buf_add_text(out, "\n  ]\n}\n");
}
