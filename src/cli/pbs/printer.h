/* printer.h - records on their way to standard output, as text, XML, JSON or delimited values. */
#ifndef CLI_PBS_PRINTER_H
#define CLI_PBS_PRINTER_H

#include "base/options.h"
#include "dialect/pbs/record.h"

struct pbs_printer {
    enum {
        PBS_AS_TEXT,
        PBS_AS_XML,
        PBS_AS_JSON,
        PBS_AS_DSV,
    } format;
    const struct pbs_view *view;
    const struct pbs_kind {
        const char *title; /* "Job Id: " */
        size_t indent;
        const char *element; /* of XML, and that of the name */
        const char *name_element;
        const char *key; /* of JSON */
    } * kind;
    const char *delimiter; /* NULL for the usual */
    size_t count;
};

/* For -F. The option's `field` is the offset of the printer. */
option_fn pbs_choose_format;

void pbs_print_record(struct pbs_printer *printer, const struct pbs_record *record);
void pbs_print_end(const struct pbs_printer *printer);

#endif
