#include "api/tokens.h"

#include <inttypes.h>
#include <string.h>

#include "api/resources/document.h"
#include "api/tables.h"
#include "base/number.h"
#include "net/client.h"
#include "net/pass.h"
#include "net/people.h"
#include "sheet/unicode.h"

json_t *token_describe(const Pass *pass)
{
    return json_pack("{ss ss so so sI sI}", "id", pass->id, "kind", pass_kind_name(pass), "user",
                     unicode_json(pass->user), "name", unicode_json(pass->name), "created_ms",
                     (json_int_t)pass->created_ms, "expires_ms", (json_int_t)pass->expires_ms);
}

/* A cursor is the time and the id of the last that was listed. */
static enum err_code skip_to(const char *cursor, const PassList *list, size_t *first,
                             struct err *err)
{
    uint64_t created_ms = 0;
    if (!number_scan(&cursor, &created_ms) || *cursor++ != '-')
        return err_set(err, ERR_INVALID, "the cursor is not one that a listing of tokens gave");
    for (; *first < list->n_passes; ++*first) {
        const Pass *pass = list->passes[*first];
        int order = COMPARE(created_ms, (uint64_t)pass->created_ms);
        if ((order ? order : strcmp(pass->id, cursor)) > 0)
            break;
    }
    return ERR_NONE;
}

static enum err_code list_tokens(struct api_request *request, struct err *err)
{
    const char *user = api_text(request, "user");
    const char *cursor = api_text(request, "cursor");
    ChoosePasses choice = CHOOSE_PASSES__INIT;
    choice.everyones = api_flag(request, "everyone") && !user;
    choice.has_uid = user != NULL;
    if (user)
        TRY(people_parse_user(user, &choice.uid, err));
    Reply *reply = NULL;
    TRY(client_ask(CALL__BODY_LIST_PASSES, &choice, request->arena, &reply, err));
    const PassList *list = reply->passes;
    size_t first = 0;
    if (cursor && *cursor)
        TRY(skip_to(cursor, list, &first, err));
    size_t end = LESSER(list->n_passes, first + (size_t)api_integer(request, "limit"));
    json_t *items = json_array();
    for (size_t i = first; i < end; i++)
        json_array_append_new(items, token_describe(list->passes[i]));
    const Pass *last = end < list->n_passes ? list->passes[end - 1] : NULL;
    const char *next =
        last ? arena_printf(request->arena, "%" PRId64 "-%s", last->created_ms, last->id) : NULL;
    return api_answer(request, 200, document_list(items, next, (int64_t)list->n_passes));
}

static enum err_code add_token(struct api_request *request, struct err *err)
{
    AddPass wish = ADD_PASS__INIT;
    wish.name = (char *)json_string_value(json_object_get(request->body, "name"));
    wish.valid_s = json_integer_value(json_object_get(request->body, "valid_s"));
    struct new_pass made;
    TRY(pass_make(wish, request->arena, &made, err));
    return api_answer(
        request, 201,
        json_pack("{so ss}", "token", token_describe(made.pass), "secret", made.secret));
}

static enum err_code revoke_token(struct api_request *request, struct err *err)
{
    ChoosePasses choice = CHOOSE_PASSES__INIT;
    choice.id = (char *)api_text(request, "id");
    Reply *reply = NULL;
    TRY(client_ask(CALL__BODY_REVOKE_PASSES, &choice, request->arena, &reply, err));
    if (reply->passes->n_passes == 0)
        return api_refuse(request, 404, "no_such_token", "you have no token or session '%s'",
                          choice.id);
    return ERR_NONE;
}

const struct api_handler api_token_handlers[] = {
    {"list_tokens", list_tokens},
    {"add_token", add_token, .is_secret = true},
    {"revoke_token", revoke_token},
    {0},
};
