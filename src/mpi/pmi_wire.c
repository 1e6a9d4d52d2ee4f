#include "mpi/pmi_wire.h"

#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "base/number.h"
#include "base/text.h"

enum {
    LENGTH_DIGITS = 6
};

static enum pmi_status take_line(struct buf *input, struct buf *fields)
{
    const char *start = buf_text(input);
    const char *end = memchr(start, '\n', input->len);
    if (!end)
        return input->len > PMI_LONGEST_MESSAGE ? PMI_MALFORMED : PMI_PARTIAL;
    for (const char *at = start + strspn(start, " "); at < end && *at; at += strspn(at, " ")) {
        /* A value is the last field, and may hold blanks. */
        size_t length = strcspn(at, text_starts_with(at, "value=") ? "\n" : " \n");
        buf_add(fields, at, length);
        buf_add_char(fields, '\0');
        at += length;
    }
    buf_drop_front(input, (size_t)(end - start) + 1);
    return PMI_READY;
}

static enum pmi_status take_counted(struct buf *input, struct buf *fields)
{
    if (input->len < LENGTH_DIGITS)
        return PMI_PARTIAL;
    AUTO_FREE char *header = xstrndup(input->data, LENGTH_DIGITS);
    const char *digits = header + strspn(header, " ");
    uint64_t length = 0;
    if (!number_scan(&digits, &length) || digits[strspn(digits, " ")] ||
        length > PMI_LONGEST_MESSAGE)
        return PMI_MALFORMED;
    size_t end = LENGTH_DIGITS + length;
    if (input->len < end)
        return PMI_PARTIAL;
    for (size_t at = LENGTH_DIGITS; at < end; at++) {
        char c = input->data[at];
        if (c == ';' && at + 1 < end && input->data[at + 1] == ';')
            at++;
        else if (c == ';')
            c = '\0';
        buf_add_char(fields, c);
    }
    buf_drop_front(input, end);
    return PMI_READY;
}

enum pmi_status pmi_take_message(struct buf *input, int version, struct buf *fields)
{
    buf_truncate(fields, 0);
    return version == 2 ? take_counted(input, fields) : take_line(input, fields);
}

const char *pmi_field(const struct buf *fields, const char *name)
{
    size_t length = strlen(name);
    for (size_t at = 0; at < fields->len; at += strlen(fields->data + at) + 1)
        if (strncmp(fields->data + at, name, length) == 0 && fields->data[at + length] == '=')
            return fields->data + at + length + 1;
    return "";
}

void pmi_add_message(struct buf *out, int version, const char *const *fields)
{
    AUTO_BUF struct buf body = {0};
    for (const char *const *field = fields; *field; field += 2) {
        buf_printf(&body, "%s=", field[0]);
        for (const char *c = field[1]; *c; c++)
            buf_add_repeated(&body, *c, version == 2 && *c == ';' ? 2 : 1);
        if (version == 2)
            buf_add_char(&body, ';');
        else
            buf_add_char(&body, field[2] ? ' ' : '\n');
    }
    if (version == 2)
        buf_printf(out, "%-*zu", LENGTH_DIGITS, body.len);
    buf_add(out, body.data, body.len);
}

/* A reader repeats the mapping until it has every rank, so one period of it is enough. */
static size_t shortest_period(const uint32_t *node_of, size_t count)
{
    AUTO_FREE size_t *border = xcalloc(count, sizeof *border);
    for (size_t i = 1, matched = 0; i < count; i++) {
        while (matched > 0 && node_of[i] != node_of[matched])
            matched = border[matched - 1];
        matched += node_of[i] == node_of[matched];
        border[i] = matched;
    }
    return count - border[count - 1];
}

static size_t run_length(const uint32_t *node_of, size_t from, size_t count)
{
    size_t end = from;
    while (end < count && node_of[end] == node_of[from])
        end++;
    return end - from;
}

bool pmi_format_mapping(struct buf *out, const Step *step, size_t world_size)
{
    AUTO_FREE uint32_t *node_of = xcalloc(world_size, sizeof *node_of);
    for (size_t node = 0; node < step->n_shares; node++)
        for (size_t i = 0; i < step->shares[node]->n_ranks; i++)
            node_of[step->shares[node]->ranks[i]] = (uint32_t)node;
    size_t count = step->n_shares == 1 ? world_size : shortest_period(node_of, world_size);
    buf_add_text(out, "(vector");
    for (size_t rank = 0; rank < count;) {
        uint32_t first = node_of[rank];
        size_t each = run_length(node_of, rank, count);
        uint32_t nodes = 0;
        for (; rank < count && node_of[rank] == first + nodes &&
               run_length(node_of, rank, count) == each;
             rank += each)
            nodes++;
        buf_printf(out, ",(%u,%u,%zu)", first, nodes, each);
    }
    buf_add_char(out, ')');
    return out->len < PMI_LONGEST_VALUE;
}
