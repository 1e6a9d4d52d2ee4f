#include "cli/xml.h"

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <utf8proc.h>

void xml_escape(struct buf *out, const char *text)
{
    static const char special[] = "&<>\"'";
    static const char *const entities[] = {"&amp;", "&lt;", "&gt;", "&quot;", "&apos;"};
    for (const char *end = text + strlen(text); text < end;) {
        utf8proc_int32_t code = 0;
        utf8proc_ssize_t length = utf8proc_iterate((const uint8_t *)text, end - text, &code);
        const char *found = strchr(special, *text);
        if (found)
            buf_add_text(out, entities[found - special]);
        else if (length < 1 || code < ' ' || (code >= 0x7f && code < 0xa0) || (code | 1) == 0xffff)
            buf_add_char(out, '?');
        else
            buf_add(out, text, (size_t)length);
        text += GREATER(length, 1);
    }
}

static void indent(const struct xml *xml)
{
    buf_add_repeated(xml->out, ' ', 2 * (xml->margin + xml->depth));
}

void xml_open(struct xml *xml, const char *name, const char *attributes)
{
    assert(xml->depth < XML_DEEPEST);
    indent(xml);
    buf_printf(xml->out, "<%s%s>\n", name, attributes);
    xml->open[xml->depth++] = name;
}

void xml_close(struct xml *xml)
{
    xml->depth--;
    indent(xml);
    buf_printf(xml->out, "</%s>\n", xml->open[xml->depth]);
}

static void xml_element(struct xml *xml, const char *name, const char *attributes, const char *text)
{
    indent(xml);
    buf_printf(xml->out, "<%s%s>", name, attributes);
    xml_escape(xml->out, text);
    buf_printf(xml->out, "</%s>\n", name);
}

void xml_text(struct xml *xml, const char *name, const char *text)
{
    xml_element(xml, name, "", text);
}

void xml_number(struct xml *xml, const char *name, int64_t number)
{
    char digits[sizeof "-9223372036854775808"];
    snprintf(digits, sizeof digits, "%" PRId64, number);
    xml_text(xml, name, digits);
}

void xml_named(struct xml *xml, const char *element, const char *name, const char *text)
{
    AUTO_BUF struct buf attribute = {0};
    buf_add_text(&attribute, " name=\"");
    xml_escape(&attribute, name);
    buf_add_char(&attribute, '"');
    xml_element(xml, element, attribute.data, text);
}
