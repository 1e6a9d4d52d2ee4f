/* xml.h - writes indented XML that is well formed whatever the text holds. It starts as {out}. */
#ifndef CLI_XML_H
#define CLI_XML_H

#include <stdint.h>

#include "base/buf.h"

enum {
    XML_DEEPEST = 8
};

struct xml {
    struct buf *out;
    size_t margin; /* levels that someone else has opened */
    size_t depth;
    const char *open[XML_DEEPEST];
};

/* Control characters, and bytes that are not UTF-8, become '?'. */
void xml_escape(struct buf *out, const char *text);

/* `attributes` is empty or starts with a blank, and is escaped already. */
void xml_open(struct xml *xml, const char *name, const char *attributes);
void xml_close(struct xml *xml);

void xml_text(struct xml *xml, const char *name, const char *text);
void xml_number(struct xml *xml, const char *name, int64_t number);

/* An element with the one attribute "name". */
void xml_named(struct xml *xml, const char *element, const char *name, const char *text);

#endif
