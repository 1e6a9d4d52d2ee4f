#include <arpa/inet.h>
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

#include "base/alloc.h"
#include "tls/authority.h"
#include "tls/dial.h"
#include "tls/listener.h"
#include "tls/token.h"
#include "unit.h"

enum {
    HOUR_S = 3600
};

/* Node a dials node b, on loopback. */
struct pair {
    struct event_base *loop;
    struct authority authority;
    struct credentials *a;
    struct credentials *b;
    struct tls_session *dialled;
    struct tls_session *accepted;
    struct err failure;
};

static struct credentials *certify(const struct authority *authority, const char *name,
                                   int64_t made_in_s)
{
    g_autoptr(EVP_PKEY) key = NULL;
    g_autoptr(X509) certificate = NULL;
    struct tls_holder holder = tls_holder_named(name, TLS_ROLE_COMPUTE, 3);
    struct credentials *credentials = NULL;
    assert_succeeds(pem_make_key(&key, &err));
    assert_succeeds(certificate_issue(authority->issuer, &holder, key, time(NULL) + made_in_s,
                                      HOUR_S, &certificate, &err));
    assert_succeeds(
        credentials_new(authority->issuer.certificate, key, certificate, &credentials, &err));
    return credentials;
}

static void pair_open(struct pair *pair, int64_t b_made_in_s)
{
    signal(SIGPIPE, SIG_IGN);
    *pair = (struct pair){event_base_new()};
    assert_succeeds(authority_create(&pair->authority, "test", &err));
    pair->a = certify(&pair->authority, "a", 0);
    pair->b = certify(&pair->authority, "b", b_made_in_s);
}

static void pair_free(struct pair *pair)
{
    tls_free(pair->dialled);
    tls_free(pair->accepted);
    credentials_free(pair->a);
    credentials_free(pair->b);
    authority_free(&pair->authority);
    event_base_free(pair->loop);
}

#define AUTO_PAIR __attribute__((cleanup(pair_free)))

static void on_accepted(void *pair, struct tls_session *session)
{
    ((struct pair *)pair)->accepted = session;
}

static void on_dialled(void *context, struct tls_session *session, const struct err *err)
{
    struct pair *pair = context;
    pair->dialled = session;
    if (err)
        pair->failure = *err;
}

/* Why it failed; empty if it did not. */
static const char *dial(struct pair *pair, enum tls_role role, const char *name)
{
    static const struct tls_listener_handlers handlers = {on_accepted};
    int fd = -1;
    assert_succeeds(tcp_listen("127.0.0.1", 0, &fd, &err));
    struct sockaddr_in address = {0};
    assert_int_equal(getsockname(fd, (struct sockaddr *)&address, &(socklen_t){sizeof address}), 0);
    struct tls_listener *listener = tls_listener_new(pair->loop, fd, pair->b, &handlers, pair);
    pair->failure = (struct err){0};
    tls_dial(pair->loop, pair->a,
             (struct tls_target){"127.0.0.1", ntohs(address.sin_port), role, name}, on_dialled,
             pair);
    while (!pair->failure.code && !(pair->dialled && pair->accepted))
        event_base_loop(pair->loop, EVLOOP_ONCE);
    tls_listener_free(listener);
    return pair->failure.message;
}

static ssize_t read_when_ready(struct tls_session *session, char *bytes, size_t room)
{
    assert_int_equal(poll(&(struct pollfd){tls_fd(session), POLLIN}, 1, 60000), 1);
    return tls_read(session, bytes, room);
}

TEST(each_end_learns_who_the_other_is)
{
    AUTO_PAIR struct pair pair;
    pair_open(&pair, 0);
    assert_string_equal(dial(&pair, TLS_ROLE_NONE, "b"), "");
    assert_string_equal(tls_peer(pair.dialled)->name, "b");
    assert_string_equal(tls_peer(pair.accepted)->name, "a");
    assert_int_equal(tls_peer(pair.accepted)->role, TLS_ROLE_COMPUTE);
    assert_int_equal(tls_peer(pair.accepted)->generation, 3);
}

TEST(bulk_data_arrives_whole_and_then_its_end)
{
    AUTO_PAIR struct pair pair;
    pair_open(&pair, 0);
    assert_string_equal(dial(&pair, TLS_ROLE_NONE, "b"), "");
    size_t length = 16 << 20;
    AUTO_FREE char *sent = xmalloc(length);
    AUTO_FREE char *got = xmalloc(length + TLS_RECORD_BYTES);
    for (size_t i = 0; i < length; i++)
        sent[i] = (char)(i % 251);
    for (size_t written = 0, taken = 0; taken < length;) {
        ssize_t step = tls_write(pair.dialled, sent + written, length - written);
        written += (size_t)GREATER(step, 0);
        step = read_when_ready(pair.accepted, got + taken, length + TLS_RECORD_BYTES - taken);
        assert_true(step > 0 || errno == EAGAIN);
        taken += (size_t)GREATER(step, 0);
    }
    assert_int_equal(memcmp(sent, got, length), 0);
    assert_true(tls_end_writing(pair.dialled));
    assert_int_equal(read_when_ready(pair.accepted, got, length), 0);
    assert_int_equal(tls_write(pair.accepted, "back", 4), 4);
    assert_int_equal(read_when_ready(pair.dialled, got, length), 4);
}

TEST(a_node_cannot_pass_for_another_or_for_the_controller)
{
    AUTO_PAIR struct pair pair;
    pair_open(&pair, 0);
    assert_contains(dial(&pair, TLS_ROLE_NONE, "c"), "someone else: b (compute)");
    assert_contains(dial(&pair, TLS_ROLE_CONTROLLER, NULL), "someone else: b (compute)");
}

TEST(another_authority_is_not_trusted)
{
    AUTO_PAIR struct pair pair;
    pair_open(&pair, 0);
    AUTO_AUTHORITY struct authority other = {0};
    assert_succeeds(authority_create(&other, "test", &err));
    credentials_free(pair.b);
    pair.b = certify(&other, "b", 0);
    assert_contains(dial(&pair, TLS_ROLE_NONE, "b"), "not from this cluster's authority");
}

TEST(skew_is_called_skew)
{
    static const int64_t made_in_s[] = {2 * HOUR_S, -2 * HOUR_S};
    for (size_t i = 0; i < COUNT_OF(made_in_s); i++) {
        AUTO_PAIR struct pair pair;
        pair_open(&pair, made_in_s[i]);
        assert_contains(dial(&pair, TLS_ROLE_NONE, "b"), "clock skew");
    }
    AUTO_PAIR struct pair pair;
    pair_open(&pair, TLS_TOLERATED_SKEW_S / 2);
    assert_string_equal(dial(&pair, TLS_ROLE_NONE, "b"), "");

    AUTO_FREE char *behind = certificate_describe_skew(time(NULL) + HOUR_S);
    assert_contains(behind, "behind the controller's");
    assert_null(certificate_describe_skew(time(NULL)));
}

static void revoke_below(struct credentials *credentials, char *node, uint64_t generation)
{
    Revocation revocation = REVOCATION__INIT;
    revocation.node = node;
    revocation.generation = generation;
    assert_succeeds(credentials_revoke(credentials, (Revocation *[]){&revocation}, 1, &err));
}

TEST(a_revocation_cuts_open_sessions_and_bars_new_ones)
{
    AUTO_PAIR struct pair pair;
    pair_open(&pair, 0);
    revoke_below(pair.a, "b", 3);
    assert_string_equal(dial(&pair, TLS_ROLE_NONE, "b"), "");
    assert_int_equal(tls_write(pair.accepted, "late", 4), 4);
    revoke_below(pair.a, "b", 4);
    revoke_below(pair.a, "b", 1);
    char bytes[TLS_RECORD_BYTES];
    assert_int_equal(read_when_ready(pair.dialled, bytes, sizeof bytes), -1);
    assert_int_equal(errno, EKEYREVOKED);
    tls_free(g_steal_pointer(&pair.dialled));
    assert_contains(dial(&pair, TLS_ROLE_NONE, "b"), "node b has been revoked");
}

TEST(a_token_reads_back)
{
    struct token token = {"fe80::1%eth0", {1, 2}, {0xfe}};
    AUTO_BUF struct buf text = {0};
    token_format(&text, &token);
    struct token read = {0};
    assert_succeeds(token_parse(text.data, &read, &err));
    assert_memory_equal(&token, &read, sizeof token);
    buf_add_text(&text, "00");
    assert_fails(token_parse(text.data, &read, &err), ERR_INVALID, "something added");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_end_learns_who_the_other_is),
        cmocka_unit_test(bulk_data_arrives_whole_and_then_its_end),
        cmocka_unit_test(a_node_cannot_pass_for_another_or_for_the_controller),
        cmocka_unit_test(another_authority_is_not_trusted),
        cmocka_unit_test(skew_is_called_skew),
        cmocka_unit_test(a_revocation_cuts_open_sessions_and_bars_new_ones),
        cmocka_unit_test(a_token_reads_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
