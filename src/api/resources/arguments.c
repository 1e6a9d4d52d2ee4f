#include "api/resources/arguments.h"

#include "base/clock.h"
#include "base/strlist.h"
#include "dialect/slurm/instants.h"

json_t *argument(const struct api_request *request, const char *name)
{
    json_t *value = json_object_get(request->parameters, name);
    return value ? value : json_object_get(request->body, name);
}

int64_t argument_number(const struct api_request *request, const char *name)
{
    const json_t *value = argument(request, name);
    return json_is_real(value) ? (int64_t)json_real_value(value) : json_integer_value(value);
}

bool argument_flag(const struct api_request *request, const char *name)
{
    return json_is_true(argument(request, name));
}

char **argument_list(const struct api_request *request, const char *name, size_t *count)
{
    const json_t *list = argument(request, name);
    char **items = NULL;
    *count = 0;
    for (size_t i = 0; i < json_array_size(list); i++)
        ARENA_PUSH(request->arena, items, *count,
                   (char *)json_string_value(json_array_get(list, i)));
    return items;
}

char *argument_text(const struct api_request *request, const char *name)
{
    const json_t *value = argument(request, name);
    if (json_is_number(value))
        return arena_printf(request->arena, "%lld", (long long)argument_number(request, name));
    if (!json_is_array(value))
        return (char *)json_string_value(value);
    size_t count = 0;
    char **items = argument_list(request, name, &count);
    AUTO_BUF struct buf joined = {0};
    strings_join(&joined, items, count, ",");
    return arena_strdup(request->arena, buf_text(&joined));
}

enum err_code argument_past(const struct api_request *request, const char *name,
                            int64_t *instant_ms, struct err *err)
{
    return slurm_parse_time_or_age(name, argument_text(request, name), clock_wall_ms(), instant_ms,
                                   err);
}
