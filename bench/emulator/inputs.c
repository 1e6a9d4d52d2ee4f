#include "emulator/inputs.h"

#include <openssl/pem.h>

#include "admin/enrol.h"
#include "admin/petition.h"
#include "base/io.h"

#define KEY "key.pem"
#define CERTIFICATES "certificates.pem" /* the authority's, and then each node's */
#define CONTROLLER_ADDRESS "127.0.0.1"

enum {
    JOINERS = 8, /* so that they share the controller's commits */
    TOKEN_VALID_S = 3600,
};

struct joining {
    const char *node;
    EVP_PKEY *key;
    X509 *certificate;
    X509 *authority;
    struct err err;
};

enum err_code inputs_read_lines(const char *path, struct strlist *lines, struct err *err)
{
    AUTO_BUF struct buf text = {0};
    TRY(io_read_file(path, INT32_MAX, &text, err));
    strlist_split(lines, buf_text(&text), "\n");
    return lines->count ? ERR_NONE : err_set(err, ERR_INVALID, "%s is empty", path);
}

static void join_node(void *task, UNUSED void *unused)
{
    struct joining *joining = task;
    AUTO_TOKEN struct token token = {0};
    if (enrol_ask_for_token(joining->node, TOKEN_VALID_S, &token, &joining->err) ||
        petition(&token, joining->key, &joining->certificate, &joining->authority, &joining->err))
        err_prefix(&joining->err, "%s", joining->node);
}

enum err_code inputs_join_nodes(struct err *err)
{
    AUTO_STRLIST struct strlist nodes = {0};
    TRY(inputs_read_lines(INPUT_NODES, &nodes, err));
    g_autoptr(EVP_PKEY) key = NULL;
    TRY(pem_make_key(&key, err));
    TRY(pem_write_key(KEY, key, err));

    AUTO_FREE struct joining *joinings = xcalloc(nodes.count, sizeof *joinings);
    GThreadPool *pool = g_thread_pool_new(join_node, NULL, JOINERS, true, NULL);
    for (size_t i = 0; i < nodes.count; i++) {
        joinings[i] = (struct joining){nodes.items[i], key};
        g_thread_pool_push(pool, &joinings[i], NULL);
    }
    g_thread_pool_free(pool, false, true);

    *err = (struct err){0};
    AUTO_BUF struct buf text = {0};
    for (size_t i = 0; i < nodes.count; i++) {
        if (!joinings[i].certificate)
            *err = joinings[i].err;
        if (!err->code && i == 0)
            pem_format_certificate(&text, joinings[i].authority);
        if (!err->code)
            pem_format_certificate(&text, joinings[i].certificate);
        X509_free(joinings[i].certificate);
        X509_free(joinings[i].authority);
    }
    return err->code ? err->code : pem_write_bytes(CERTIFICATES, text.data, text.len, err);
}

static void free_credentials(void *credentials)
{
    credentials_free(credentials);
}

enum err_code inputs_load_credentials(GPtrArray **credentials, struct err *err)
{
    *credentials = g_ptr_array_new_with_free_func(free_credentials);
    g_autoptr(EVP_PKEY) key = NULL;
    TRY(pem_read_key(KEY, &key, err));
    g_autoptr(BIO) file = BIO_new_file(CERTIFICATES, "r");
    g_autoptr(X509) authority = file ? PEM_read_bio_X509(file, NULL, NULL, NULL) : NULL;
    if (!authority)
        return err_set(err, ERR_INVALID, "cannot read " CERTIFICATES ": %s", pem_last_error());
    for (;;) {
        g_autoptr(X509) certificate = PEM_read_bio_X509(file, NULL, NULL, NULL);
        if (!certificate)
            return ERR_NONE;
        struct credentials *one = NULL;
        TRY(credentials_new(authority, key, certificate, &one, err));
        g_ptr_array_add(*credentials, one);
        TRY(credentials_set_controllers(one, CONTROLLER_ADDRESS, err));
    }
}
