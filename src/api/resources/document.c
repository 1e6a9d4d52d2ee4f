#include "api/resources/document.h"

#include "base/alloc.h"
#include "sheet/forms.h"
#include "sheet/unicode.h"

void put(json_t *object, const char *key, json_t *value)
{
    json_object_set_new_nocheck(object, key, value ? value : json_null());
}

void put_text(json_t *object, const char *key, const char *text)
{
    put(object, key, unicode_json(text));
}

void put_flag(json_t *object, const char *key, bool flag)
{
    put(object, key, json_boolean(flag));
}

void put_count(json_t *object, const char *key, int64_t count)
{
    put(object, key, json_integer(count));
}

void put_texts(json_t *object, const char *key, char *const *texts, size_t count)
{
    put(object, key, document_texts(texts, count));
}

void put_text_if_any(json_t *object, const char *key, const char *text)
{
    put(object, key, text && *text ? unicode_json(text) : NULL);
}

void put_count_if_any(json_t *object, const char *key, int64_t count)
{
    put(object, key, count > 0 ? json_integer(count) : NULL);
}

void put_instant(json_t *object, const char *key, int64_t instant_ms)
{
    put(object, key, instant_ms > 0 ? sheet_instant_json(instant_ms) : NULL);
}

json_t *put_array(json_t *object, const char *key)
{
    json_t *array = json_array();
    put(object, key, array);
    return array;
}

json_t *add_object(json_t *array)
{
    json_t *object = json_object();
    json_array_append_new(array, object);
    return object;
}

json_t *document_texts(char *const *texts, size_t count)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, unicode_json(texts[i]));
    return list;
}

json_t *document_marked_name(const char *mark, const char *name)
{
    AUTO_FREE char *text = xasprintf("%s%s", mark, name);
    return unicode_json(text);
}

json_t *document_list(json_t *items, const char *next, int64_t total)
{
    json_t *list = json_object();
    put(list, "items", items);
    put_text_if_any(list, "next", next);
    put(list, "total", total >= 0 ? json_integer(total) : NULL);
    return list;
}

enum err_code refuse_cursor(struct err *err)
{
    return err_set(err, ERR_INVALID, "cursor: give the `next` of an earlier page of this list");
}

enum err_code answer_done(struct api_request *request, unsigned status, const char *message,
                          json_t *warnings)
{
    json_t *done = json_object();
    put_text(done, "message", message);
    put(done, "warnings", warnings ? warnings : json_array());
    return api_answer(request, status, done);
}
