#include "portal/apps/reception.h"

#include <inttypes.h>
#include <string.h>

#include "base/number.h"
#include "base/text.h"
#include "model/app.h"
#include "portal/apps/crossing.h"
#include "portal/apps/tickets.h"

#define OWN_HEADERS \
    "Connection: close\r\nCache-Control: no-store\r\nX-Content-Type-Options: nosniff\r\n"

void reception_refuse(struct evbuffer *output, unsigned status, const char *why)
{
    AUTO_BUF struct buf text = {0};
    buf_add_text(&text, "Drover cannot show this app: ");
    text_add_printable(&text, why);
    evbuffer_add_printf(output,
                        "HTTP/1.1 %u Refused\r\n" OWN_HEADERS
                        "Content-Type: text/plain; charset=utf-8\r\nContent-Length: %zu\r\n\r\n"
                        "%s.\n",
                        status, text.len + 2, text.data);
}

static void enter(struct app_origin *origin, const struct head *request, struct evbuffer *output)
{
    const char *badge = NULL;
    uint64_t job_id = 0;
    struct err err;
    if (tickets_redeem(origin->tickets, request->words[1] + strlen(APP_ORIGIN_ENTRANCE), request,
                       &badge, &job_id, &err)) {
        reception_refuse(output, 403, err.message);
        return;
    }
    evbuffer_add_printf(output,
                        "HTTP/1.1 303 See Other\r\n" OWN_HEADERS "Content-Length: 0\r\n"
                        "Location: " APP_URL_PREFIX "%" PRIu64 "/\r\n"
                        "Set-Cookie: %s=%s; Path=/; HttpOnly; SameSite=Lax%s\r\n\r\n",
                        job_id, origin->cookie_name, badge, origin->is_secure ? "; Secure" : "");
}

static bool read_job_id(const char *target, uint64_t *job_id)
{
    if (!text_starts_with(target, APP_URL_PREFIX))
        return false;
    target += strlen(APP_URL_PREFIX);
    return number_scan(&target, job_id) && *job_id > 0 && *job_id <= INT64_MAX &&
           strchr("/?", *target);
}

/* A second cookie can only have been planted, and there is no telling which. */
static const char *find_credential(const struct app_origin *origin, const struct head *request)
{
    AUTO_STRLIST struct strlist badges = {0};
    crossing_find_cookies(request, origin->cookie_name, &badges);
    return badges.count == 1 ? tickets_find_credential(origin->tickets, badges.items[0]) : NULL;
}

const char *reception_receive(struct app_origin *origin, const struct head *request,
                              struct evbuffer *output, uint64_t *job_id)
{
    const char *credential = NULL;
    struct err err;
    if (strcmp(request->words[2], "HTTP/1.1") != 0 || head_count(request, "Host") != 1)
        reception_refuse(output, 400, "the request must be HTTP/1.1, with one Host header");
    else if (crossing_check_source(request, &err))
        reception_refuse(output, 403, err.message);
    else if (strcmp(request->words[0], "GET") == 0 &&
             text_starts_with(request->words[1], APP_ORIGIN_ENTRANCE))
        enter(origin, request, output);
    else if (!read_job_id(request->words[1], job_id))
        reception_refuse(output, 404, "an app's addresses start with " APP_URL_PREFIX "JOB/");
    else if (!(credential = find_credential(origin, request)))
        reception_refuse(output, 401, "you are not logged in here; open the app from the portal");
    return credential;
}
