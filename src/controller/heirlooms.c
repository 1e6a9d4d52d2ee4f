#include "controller/heirlooms.h"

#include <string.h>
#include <unistd.h>

#include "base/io.h"
#include "base/paths.h"
#include "controller/site_file.h"
#include "store/archive.h"
#include "tls/authority.h"

enum {
    LONGEST_PEM_BYTES = 64 << 10
};

static const char *const names[HEIRLOOM_COUNT] = {
    [HEIRLOOM_SITE] = PATHS_SITE,
    [HEIRLOOM_GRANT_KEY] = PATHS_GRANT_KEY,
    [HEIRLOOM_AUTHORITY_KEY] = PATHS_AUTHORITY "/" AUTHORITY_KEY,
    [HEIRLOOM_AUTHORITY_CERTIFICATE] = PATHS_AUTHORITY "/" AUTHORITY_CERTIFICATE,
};

static struct bytes name_of(enum heirloom which)
{
    return (struct bytes){names[which], strlen(names[which])};
}

void heirlooms_free(struct heirlooms *heirlooms)
{
    for (size_t i = 0; i < HEIRLOOM_COUNT; i++)
        buf_free(&heirlooms->files[i]);
}

static bool take(void *context, struct bytes name, struct bytes body)
{
    struct heirlooms *heirlooms = context;
    for (size_t i = 0; i < HEIRLOOM_COUNT; i++)
        if (name.length == strlen(names[i]) && memcmp(name.data, names[i], name.length) == 0)
            buf_add(&heirlooms->files[i], body.data, body.length);
    return true;
}

enum err_code heirlooms_read(const struct store_place *place, struct heirlooms *heirlooms,
                             struct err *err)
{
    struct archive_range all = {RECORD_HEIRLOOM, .before = {"\xff", 1}};
    if (archive_read(place, all, take, heirlooms, err) == ERR_NONE)
        return ERR_NONE;
    return err->code == ERR_NO_STORE ? (err->code = ERR_NONE) : err->code;
}

static enum err_code write_file(const char *path, const struct buf *text, struct err *err)
{
    return pem_write_bytes(path, buf_text(text), text->len, err);
}

static enum err_code check_same_name(const X509 *ours, const X509 *theirs, struct err *err)
{
    struct tls_holder own;
    struct tls_holder other;
    if (!certificate_holder(ours, &own) || !certificate_holder(theirs, &other))
        return err_set(err, ERR_DAMAGED, "an authority's certificate names no cluster");
    if (strcmp(own.name, other.name) != 0)
        return err_set(err, ERR_INVALID, "the store belongs to cluster %s, and this is %s",
                       other.name, own.name);
    return ERR_NONE;
}

static enum err_code inherit_authority(const struct heirlooms *heirlooms, bool is_new,
                                       struct err *err)
{
    const struct buf *certificate = &heirlooms->files[HEIRLOOM_AUTHORITY_CERTIFICATE];
    g_autoptr(X509) ours = NULL;
    g_autoptr(X509) theirs = pem_parse_certificate(buf_text(certificate));
    if (!theirs)
        return err_set(err, ERR_INVALID, "the store belongs to a cluster made by 'drover up'");
    TRY(pem_read_certificate(names[HEIRLOOM_AUTHORITY_CERTIFICATE], &ours, err));
    if (X509_cmp(ours, theirs) == 0)
        return ERR_NONE;
    TRY(check_same_name(ours, theirs, err));
    if (!is_new)
        return err_set(err, ERR_INVALID,
                       "the store belongs to a cluster with another certificate authority; to be "
                       "its standby, run 'drover init' in a new folder");
    TRY(write_file(names[HEIRLOOM_AUTHORITY_KEY], &heirlooms->files[HEIRLOOM_AUTHORITY_KEY], err));
    return write_file(names[HEIRLOOM_AUTHORITY_CERTIFICATE], certificate, err);
}

/* It goes beside the store, since a head's controller cannot write to the folder itself. */
static enum err_code inherit_grant_key(struct server *server, const struct buf *text,
                                       struct err *err)
{
    AUTO_BUF struct buf own = {0};
    grant_key_format(&own, server->grant_key);
    if (g_str_equal(buf_text(&own), buf_text(text)))
        return ERR_NONE;
    struct grant_key *key = NULL;
    TRY(io_make_folders(PATHS_STORE, 0700, err));
    TRY(write_file(PATHS_INHERITED_GRANT_KEY, text, err));
    TRY(grant_key_open(PATHS_INHERITED_GRANT_KEY, &key, err));
    grant_key_free(server->grant_key);
    server->grant_key = key;
    return ERR_NONE;
}

enum err_code heirlooms_inherit(struct server *server, const struct heirlooms *heirlooms,
                                bool is_new, struct err *err)
{
    if (server->is_head)
        TRY(inherit_authority(heirlooms, is_new, err));
    else if (heirlooms->files[HEIRLOOM_AUTHORITY_KEY].len > 0)
        return err_set(err, ERR_INVALID,
                       "the store belongs to a cluster of several machines; make this one of its "
                       "heads with 'drover init'");
    return inherit_grant_key(server, &heirlooms->files[HEIRLOOM_GRANT_KEY], err);
}

void heirlooms_put(struct changes *changes, enum heirloom which, const struct buf *text)
{
    changes_put_bytes(changes, RECORD_HEIRLOOM, name_of(which),
                      (struct bytes){buf_text(text), text->len});
}

static enum err_code commit(struct store *store, struct changes *changes, struct err *err)
{
    changes->totals = store_totals(store);
    enum err_code code = store_commit(store, changes, err);
    changes_free(changes);
    return code;
}

enum err_code heirlooms_bequeath(const struct server *server, struct store *store, struct err *err)
{
    AUTO_HEIRLOOMS struct heirlooms own = {0};
    const struct buf *site = site_file_text(server->site_file);
    buf_add(&own.files[HEIRLOOM_SITE], buf_text(site), site->len);
    grant_key_format(&own.files[HEIRLOOM_GRANT_KEY], server->grant_key);
    for (size_t i = HEIRLOOM_AUTHORITY_KEY; server->is_head && i < HEIRLOOM_COUNT; i++)
        TRY(io_read_file(names[i], LONGEST_PEM_BYTES, &own.files[i], err));
    struct changes changes = {0};
    for (enum heirloom i = 0; i < HEIRLOOM_COUNT; i++)
        if (own.files[i].len > 0)
            heirlooms_put(&changes, i, &own.files[i]);
    return commit(store, &changes, err);
}

enum err_code heirlooms_drop(struct store *store, struct err *err)
{
    AUTO_ARENA struct arena arena = {0};
    struct bytes site = {0};
    unlink(PATHS_SITE_SEEN);
    TRY(store_read_record(store, RECORD_HEIRLOOM, name_of(HEIRLOOM_SITE), &arena, &site, err));
    if (!site.data)
        return ERR_NONE;
    struct changes changes = {0};
    for (enum heirloom i = 0; i < HEIRLOOM_COUNT; i++)
        changes_drop_record(&changes, RECORD_HEIRLOOM, name_of(i));
    return commit(store, &changes, err);
}
