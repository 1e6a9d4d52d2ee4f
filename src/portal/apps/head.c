#include "portal/apps/head.h"

#include <glib.h>
#include <string.h>

enum {
    MOST_BYTES = 32 << 10,
    MOST_FIELDS = 200,
};

void head_free(struct head *head)
{
    arena_free(&head->arena);
    *head = (struct head){0};
}

static bool is_token(const char *text)
{
    for (const char *at = text; *at; at++)
        if (!g_ascii_isalnum(*at) && !strchr("!#$%&'*+-.^_`|~", *at))
            return false;
    return *text;
}

static enum err_code take_first_line(struct head *head, char *line, struct err *err)
{
    head->words[0] = strsep(&line, " ");
    head->words[1] = strsep(&line, " ");
    head->words[2] = line ? line : "";
    if (!*head->words[0] || !head->words[1] || strchr(head->words[0], '\t') ||
        strchr(head->words[1], '\t'))
        return err_set(err, ERR_INVALID, "the first line is not HTTP");
    return ERR_NONE;
}

static enum err_code take_line(struct head *head, const char *text, size_t length, struct err *err)
{
    for (size_t i = 0; i < length; i++)
        if (g_ascii_iscntrl(text[i]) && text[i] != '\t')
            return err_set(err, ERR_INVALID, "the head holds a control character");
    if (length == 0) {
        head->is_whole = head->words[0] != NULL;
        return ERR_NONE;
    }
    char *line = arena_strdup(&head->arena, text);
    if (!head->words[0])
        return take_first_line(head, line, err);
    struct head_field field = {.name = strsep(&line, ":")};
    if (!line || !is_token(field.name))
        return err_set(err, ERR_INVALID, "a header is malformed");
    if (head->field_count == MOST_FIELDS)
        return err_set(err, ERR_TOO_BIG, "there are over %d headers", MOST_FIELDS);
    field.value = g_strstrip(line);
    ARENA_PUSH(&head->arena, head->fields, head->field_count, field);
    return ERR_NONE;
}

enum err_code head_read(struct head *head, struct evbuffer *input, struct err *err)
{
    while (!head->is_whole) {
        size_t length = 0;
        AUTO_FREE char *line = evbuffer_readln(input, &length, EVBUFFER_EOL_CRLF);
        if (head->bytes + (line ? length : evbuffer_get_length(input)) > MOST_BYTES)
            return err_set(err, ERR_TOO_BIG, "the head has over %d bytes", MOST_BYTES);
        if (!line)
            break;
        head->bytes += length + 2;
        TRY(take_line(head, line, length, err));
    }
    return ERR_NONE;
}

const char *head_get(const struct head *head, const char *name)
{
    for (size_t i = 0; i < head->field_count; i++)
        if (strcasecmp(head->fields[i].name, name) == 0)
            return head->fields[i].value;
    return NULL;
}

size_t head_count(const struct head *head, const char *name)
{
    size_t count = 0;
    for (size_t i = 0; i < head->field_count; i++)
        count += strcasecmp(head->fields[i].name, name) == 0;
    return count;
}

bool head_lists(const struct head *head, const char *name, const char *word)
{
    for (size_t i = 0; i < head->field_count; i++) {
        if (strcasecmp(head->fields[i].name, name) != 0)
            continue;
        for (const char *at = head->fields[i].value; *(at += strspn(at, ", \t"));) {
            size_t length = strcspn(at, ", \t");
            if (length == strlen(word) && strncasecmp(at, word, length) == 0)
                return true;
            at += length;
        }
    }
    return false;
}
