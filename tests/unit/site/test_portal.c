#include "site/portal.h"

#include "base/alloc.h"
#include "site/site.h"
#include "unit.h"

static enum err_code parse(const char *keys, struct site **site, struct err *err)
{
    AUTO_FREE char *text =
        xasprintf("nodes: [{names: a, cpus: 1, memory: 1G}]\nportal: {%s}", keys);
    return site_parse("site", text, strlen(text), site, err);
}

TEST(keys_are_read_and_the_rest_keep_their_defaults)
{
    struct site *site = NULL;
    assert_succeeds(parse("listen: '::1', port: 443, names: 'a.org, b.org'", &site, &err));
    assert_string_equal(site->portal->listen, "::1");
    assert_int_equal(site->portal->port, 443);
    assert_int_equal(site->portal->name_count, 2);
    assert_true(site->portal->enabled && site->portal->requests_per_second > 3000);
    site_free(site);
}

TEST(bad_keys_are_explained)
{
    struct site *site = NULL;
    assert_fails(parse("listen: '0.0.0.0:80'", &site, &err), ERR_INVALID, "with no port");
    assert_fails(parse("port: 65536", &site, &err), ERR_INVALID, "at most 65535");
    assert_fails(parse("names: 'https://a.org'", &site, &err), ERR_INVALID, "site:2:");
    assert_fails(parse("key: /a.key", &site, &err), ERR_INVALID, "go together");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keys_are_read_and_the_rest_keep_their_defaults),
        cmocka_unit_test(bad_keys_are_explained),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
