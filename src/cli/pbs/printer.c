#include "cli/pbs/printer.h"

#include <inttypes.h>
#include <string.h>

#include "cli/xml.h"
#include "sheet/unicode.h"

enum {
    JSON_STEP = 4
};

enum err_code pbs_choose_format(void *settings, const struct option_spec *option, const char *value,
                                struct err *err)
{
    struct pbs_printer *printer = option_member(settings, option);
    if (strcasecmp(value, "json") != 0 && strcasecmp(value, "dsv") != 0)
        return err_set(err, ERR_INVALID, "-F: '%.60s' is neither json nor dsv", value);
    printer->format = strcasecmp(value, "json") == 0 ? PBS_AS_JSON : PBS_AS_DSV;
    return ERR_NONE;
}

static json_t *json_of(const struct pbs_record *record)
{
    json_t *whole = json_object();
    for (size_t i = 0; i < record->count; i++) {
        const struct pbs_field *field = &record->fields[i];
        const char *dot = strchr(field->name, '.');
        json_t *group = whole;
        if (dot) {
            AUTO_FREE char *name = xstrndup(field->name, (size_t)(dot - field->name));
            if (!json_object_get(whole, name))
                json_object_set_new(whole, name, json_object());
            group = json_object_get(whole, name);
        }
        json_object_set_new(group, dot ? dot + 1 : field->name,
                            field->kind == PBS_NUMBER ? json_integer(field->number)
                                                      : unicode_json(field->text));
    }
    return whole;
}

/* Each record is written as it comes, so a long listing is never held whole. Names need no escapes:
 * they are ids, or names that the site file allows. */
static void add_json_start(struct buf *out, const struct pbs_printer *printer)
{
    buf_printf(out,
               "{\n    \"timestamp\":%" PRId64
               ",\n    \"pbs_version\":\"%s\",\n    \"pbs_server\":\"%s\"",
               printer->view->now_ms / 1000, pbs_version(DIALECT__PBS_PRO), printer->view->server);
}

static void add_json(struct buf *out, const struct pbs_printer *printer,
                     const struct pbs_record *record)
{
    if (printer->count == 0) {
        add_json_start(out, printer);
        buf_printf(out, ",\n    \"%s\":{", printer->kind->key);
    }
    buf_printf(out, "%s\n        \"%s\":", printer->count ? "," : "", record->name);
    json_t *json = json_of(record);
    AUTO_BUF struct buf text = {0};
    unicode_lay_out_json(&text, json, JSON_INDENT(JSON_STEP) | JSON_COMPACT);
    json_decref(json);
    for (const char *at = buf_text(&text); *at; at++) {
        buf_add_char(out, *at);
        if (*at == '\n')
            buf_add_repeated(out, ' ', (size_t)2 * JSON_STEP);
    }
}

/* Torque's XML has no blanks between its elements, and tools match on that. */
static void add_element(struct buf *out, const char *name, const char *text)
{
    buf_printf(out, "<%s>", name);
    xml_escape(out, text);
    buf_printf(out, "</%s>", name);
}

/* The length of its group's name, with the dot; 0 if it is in none. */
static int group_length(const struct pbs_field *field)
{
    const char *dot = strchr(field->name, '.');
    return dot ? (int)(dot - field->name) + 1 : 0;
}

static void add_xml_record(struct buf *out, const struct pbs_record *record, const char *element,
                           const char *name_element)
{
    buf_printf(out, "<%s>", element);
    add_element(out, name_element, record->name);
    for (size_t i = 0; i < record->count; i++) {
        const struct pbs_field *field = &record->fields[i];
        int group = group_length(field);
        if (group && (i == 0 || strncmp(field[-1].name, field->name, (size_t)group) != 0))
            buf_printf(out, "<%.*s>", group - 1, field->name);
        AUTO_FREE char *seconds = xasprintf("%" PRId64, field->number);
        add_element(out, field->name + group, field->kind == PBS_INSTANT ? seconds : field->text);
        if (group &&
            (i + 1 == record->count || strncmp(field[1].name, field->name, (size_t)group) != 0))
            buf_printf(out, "</%.*s>", group - 1, field->name);
    }
    buf_printf(out, "</%s>", element);
}

static void add_xml(struct buf *out, const struct pbs_printer *printer,
                    const struct pbs_record *record)
{
    if (printer->count == 0)
        buf_add_text(out, "<?xml version=\"1.0\"?>\n<Data>");
    add_xml_record(out, record, printer->kind->element, printer->kind->name_element);
}

void pbs_print_record(struct pbs_printer *printer, const struct pbs_record *record)
{
    AUTO_BUF struct buf out = {0};
    if (printer->format == PBS_AS_JSON)
        add_json(&out, printer, record);
    else if (printer->format == PBS_AS_XML)
        add_xml(&out, printer, record);
    else if (printer->format == PBS_AS_DSV)
        pbs_add_delimited(&out, record, *printer->kind->title ? printer->kind->title : "Name=",
                          printer->delimiter ? printer->delimiter : "|");
    else
        pbs_add_record(&out, record, printer->kind->title, printer->kind->indent);
    fputs(buf_text(&out), stdout);
    printer->count++;
}

void pbs_print_end(const struct pbs_printer *printer)
{
    AUTO_BUF struct buf out = {0};
    if (printer->format == PBS_AS_XML && printer->count)
        buf_add_text(&out, "</Data>\n");
    if (printer->format == PBS_AS_JSON && !printer->count)
        add_json_start(&out, printer);
    if (printer->format == PBS_AS_JSON)
        buf_add_text(&out, printer->count ? "\n    }\n}\n" : "\n}\n");
    fputs(buf_text(&out), stdout);
}
