#include "portal/pages.h"

#include <glib.h>
#include <string.h>

#include "base/io.h"
#include "portal/embedded.h"
#include "portal/guard.h"

#define INDEX "index.html"
#define ASSETS "/assets/" /* whose names change with their contents */

enum {
    LARGEST_FILE = 64 << 20
};

static const char *type_of(const char *name)
{
    static const char *const types[][2] = {
        {".html", "text/html; charset=utf-8"},
        {".js", "text/javascript; charset=utf-8"},
        {".css", "text/css; charset=utf-8"},
        {".svg", "image/svg+xml"},
        {".png", "image/png"},
        {".woff2", "font/woff2"},
    };
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (g_str_has_suffix(name, types[i][0]))
            return types[i][1];
    return "application/octet-stream";
}

static enum err_code refuse(struct exchange *exchange, const char *name)
{
    if (strcmp(name, INDEX) != 0)
        return exchange_refuse(exchange, 404, "not_found", "there is no such file");
    return exchange_refuse(exchange, 404, "no_pages",
                           "this portal was built without Node.js, and has only its API: see "
                           "/api/v1/openapi.json");
}

static enum err_code serve_from_folder(struct exchange *exchange, const char *folder,
                                       const char *name)
{
    AUTO_BUF struct buf text = {0};
    struct err err;
    if (strstr(name, "..") || io_read_file(arena_printf(&exchange->arena, "%s/%s", folder, name),
                                           LARGEST_FILE, &text, &err))
        return refuse(exchange, name);
    return exchange_answer_bytes(exchange, HTTP_OK, type_of(name), text.data, text.len);
}

static bool takes_gzip(const struct exchange *exchange)
{
    const char *accepted = exchange_header(exchange, "Accept-Encoding");
    const char *gzip = accepted ? strcasestr(accepted, "gzip") : NULL;
    const char *weight = gzip ? memchr(gzip, '=', strcspn(gzip, ",")) : NULL;
    return gzip && (!weight || g_ascii_strtod(weight + 1, NULL) > 0);
}

enum err_code pages_serve(struct exchange *exchange, const char *path)
{
    bool is_asset = g_str_has_prefix(path, ASSETS);
    const char *name = is_asset ? path + 1 : INDEX;
    guard_add_page_policy(exchange);
    const char *folder = getenv(PAGES_VARIABLE);
    if (folder && *folder)
        return serve_from_folder(exchange, folder, name);
    const struct embedded *file = embedded_pages;
    while (file->name && strcmp(file->name, name) != 0)
        file++;
    if (!file->name)
        return refuse(exchange, name);

    exchange_set_header(exchange, "Cache-Control",
                        is_asset ? "public, max-age=31536000, immutable" : "no-cache");
    exchange_add_header(exchange, "Vary", "Accept-Encoding");
    exchange_add_header(exchange, "ETag", arena_printf(&exchange->arena, "W/\"%s\"", file->digest));
    const char *held = exchange_header(exchange, "If-None-Match");
    if (held && strstr(held, file->digest))
        return exchange_answer_bytes(exchange, HTTP_NOTMODIFIED, NULL, NULL, 0);
    size_t plain_size = (size_t)(file->end - file->start);
    size_t gzip_size = (size_t)(file->gzip_end - file->gzip_start);
    if (gzip_size >= plain_size || !takes_gzip(exchange))
        return exchange_answer_lasting(exchange, type_of(name), file->start, plain_size);
    exchange_add_header(exchange, "Content-Encoding", "gzip");
    return exchange_answer_lasting(exchange, type_of(name), file->gzip_start, gzip_size);
}
