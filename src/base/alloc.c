#include "base/alloc.h"

#include <errno.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

enum {
    HUGE_PAGE_BYTES = 2 << 20
};

static void *checked(void *memory)
{
    if (memory)
        return memory;
    fprintf(stderr, "%s: out of memory\n", program_invocation_short_name);
    abort();
}

void *xmalloc(size_t size)
{
    return checked(malloc(GREATER(size, 1)));
}

void *xmalloc_to_fill(size_t *size)
{
    if (*size < HUGE_PAGE_BYTES || *size > SIZE_MAX / 2)
        return xmalloc(*size);
    *size = (*size + HUGE_PAGE_BYTES - 1) / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES;
    void *memory = checked(aligned_alloc(HUGE_PAGE_BYTES, *size));
    madvise(memory, *size, MADV_HUGEPAGE);
    return memory;
}

void *xcalloc(size_t count, size_t size)
{
    return checked(calloc(GREATER(count, 1), size));
}

void *xrealloc(void *memory, size_t count, size_t size)
{
    return checked(reallocarray(memory, GREATER(count, 1), size));
}

char *xstrdup(const char *text)
{
    return checked(strdup(text));
}

char *xstrndup(const char *text, size_t length)
{
    return checked(strndup(text, length));
}

char *xasprintf(const char *format, ...)
{
    char *text = NULL;
    va_list values;
    va_start(values, format);
    int length = vasprintf(&text, format, values);
    va_end(values);
    return checked(length < 0 ? NULL : text);
}

void *xgrow(void *items, size_t count, size_t size)
{
    /* Capacity is the next power of two, so it need not be stored. */
    if (count & (count - 1))
        return items;
    return xrealloc(items, count ? count * 2 : 1, size);
}
