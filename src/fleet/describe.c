/* describe.c - `drover describe`. */
#include "base/clock.h"
#include "fleet/commands.h"
#include "fleet/describe_text.h"
#include "model/wire.h"
#include "net/client.h"
#include "sheet/message.h"
#include "sheet/unicode.h"
#include "site/calendar.h"
#include "site/description.h"

static enum err_code describe_site(const struct site *site, struct arena *arena,
                                   Description **description, struct err *err)
{
    g_autoptr(GTimeZone) zone = NULL;
    if (site->time_zone)
        TRY(zone_load(site->time_zone, &zone, err));
    else
        zone = g_time_zone_new_utc();
    struct description_dates dates = {.now_wall_s = zone_wall_s(zone, clock_wall_ms())};
    *description = wire_copy(arena, description_make(site, dates, arena));
    return ERR_NONE;
}

static enum err_code describe_file(const char *path, struct arena *arena, Description **description,
                                   struct err *err)
{
    struct site *site = NULL;
    TRY(site_load(path, &site, err));
    enum err_code code = describe_site(site, arena, description, err);
    site_free(site);
    return code;
}

static enum err_code describe_cluster(struct arena *arena, Description **description,
                                      struct err *err)
{
    Reply *reply = NULL;
    TRY(client_ask(CALL__BODY_DESCRIBE, NULL, arena, &reply, err));
    *description = reply->description;
    return ERR_NONE;
}

static enum err_code describe(const struct invocation *invocation, struct err *err)
{
    struct arena *arena = invocation->arena;
    Description *description = NULL;
    if (invocation->n_operands > 0)
        TRY(describe_file(invocation->operands[0], arena, &description, err));
    else
        TRY(describe_cluster(arena, &description, err));
    if (invocation->common->format == SHEET_JSON) {
        json_auto_t *json = message_to_json(description);
        AUTO_BUF struct buf text = {0};
        unicode_lay_out_json(&text, json, JSON_INDENT(2));
        puts(buf_text(&text));
        return ERR_NONE;
    }
    AUTO_BUF struct buf text = {0};
    describe_add_markdown(&text, description, arena);
    fputs(buf_text(&text), stdout);
    return ERR_NONE;
}

static const struct option_spec options[] = {
    {"json", 0, NULL, sheet_choose_format, COMMON_FIELD(format), "print JSON"},
    HELP_OPTION,
};

static const struct verb verbs[] = {
    {NULL, describe, TABLE_OF(options),
     "Prints the hardware, storage and policies of a site file, or else of the cluster, as "
     "Markdown.",
     "[SITE-FILE]", 0, 1},
};

const struct command describe_command = {"describe", sizeof(struct common_settings), verbs,
                                         COUNT_OF(verbs)};
