/* document.h - making the JSON of an answer. Text need not be UTF-8. */
#ifndef API_RESOURCES_DOCUMENT_H
#define API_RESOURCES_DOCUMENT_H

#include "api/handler.h"
#include "base/buf.h"

enum {
    STATUS_OK = 200,
    STATUS_CREATED = 201,
    STATUS_NOT_FOUND = 404,
};

/* Takes over `value`; NULL is null. */
void put(json_t *object, const char *key, json_t *value);
void put_text(json_t *object, const char *key, const char *text);
void put_flag(json_t *object, const char *key, bool flag);
void put_count(json_t *object, const char *key, int64_t count);
void put_texts(json_t *object, const char *key, char *const *texts, size_t count);

/* These put null for what is empty, or not above 0. */
void put_text_if_any(json_t *object, const char *key, const char *text);
void put_count_if_any(json_t *object, const char *key, int64_t count);
void put_instant(json_t *object, const char *key, int64_t instant_ms);

/* Each adds an empty one, and lends it. */
json_t *put_array(json_t *object, const char *key);
json_t *add_object(json_t *array);

/* These two give what the caller owns: an array of the texts, and a name such as "@physics". */
json_t *document_texts(char *const *texts, size_t count);
json_t *document_marked_name(const char *mark, const char *name);

/* A list, which takes over `items`. `next` may be NULL, and a `total` below 0 is unknown. */
json_t *document_list(json_t *items, const char *next, int64_t total);

enum err_code refuse_cursor(struct err *err);

/* The schema Done. It takes over `warnings`, which may be NULL. */
enum err_code answer_done(struct api_request *request, unsigned status, const char *message,
                          json_t *warnings);

#endif
