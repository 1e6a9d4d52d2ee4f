#include "base/text.h"

#include <ctype.h>
#include <string.h>

enum {
    LONGEST_COMPARED = 64
};

bool text_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* The length of the control character at `at`, or 0. The final NUL counts as one. */
static size_t control_length(const char *at)
{
    const unsigned char *byte = (const unsigned char *)at;
    if (byte[0] < 0x20 || byte[0] == 0x7f)
        return 1;
    return byte[0] == 0xc2 && byte[1] >= 0x80 && byte[1] <= 0x9f ? 2 : 0;
}

void text_add_printable(struct buf *out, const char *text)
{
    for (;;) {
        size_t plain = 0;
        while (control_length(text + plain) == 0)
            plain++;
        buf_add(out, text, plain);
        text += plain;
        if (!*text)
            return;
        buf_add_char(out, '?');
        text += control_length(text);
    }
}

void text_vprintf_printable(struct buf *out, const char *format, va_list values)
{
    AUTO_BUF struct buf raw = {0};
    buf_vprintf(&raw, format, values);
    text_add_printable(out, buf_text(&raw));
}

static size_t edit_distance(const char *a, const char *b)
{
    size_t a_length = strnlen(a, LONGEST_COMPARED);
    size_t b_length = strnlen(b, LONGEST_COMPARED);
    size_t row[LONGEST_COMPARED + 1];
    for (size_t j = 0; j <= b_length; j++)
        row[j] = j;
    for (size_t i = 1; i <= a_length; i++) {
        size_t diagonal = row[0];
        row[0] = i;
        for (size_t j = 1; j <= b_length; j++) {
            bool differ = tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[j - 1]);
            size_t by_substitution = diagonal + differ;
            diagonal = row[j];
            row[j] = LESSER(by_substitution, LESSER(row[j], row[j - 1]) + 1);
        }
    }
    return row[b_length];
}

void spelling_offer(struct spelling *spelling, const char *word)
{
    size_t distance = edit_distance(spelling->typed, word);
    if (!spelling->nearest || distance < spelling->distance) {
        spelling->nearest = word;
        spelling->distance = distance;
    }
}

bool spelling_is_close(const struct spelling *spelling)
{
    return spelling->nearest && spelling->distance <= strlen(spelling->typed) / 4 + 1;
}
