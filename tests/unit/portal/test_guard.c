#include "portal/guard.h"
#include "unit.h"

TEST(a_worker_cannot_loosen_the_portals_rules_for_browsers)
{
    static const char *const refused[] = {
        "Content-Security-Policy",
        "content-security-policy",
        "X-Content-Type-Options",
        "Service-Worker-Allowed",
        "Access-Control-Allow-Origin",
        "Cache-Control",
        "Clear-Site-Data",
        "Strict-Transport-Security",
        "Set-Cookie",
        "Connection",
        "Content-Length",
        "Transfer-Encoding",
        "ETag: x",
        "",
    };
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        assert_false(guard_passes_header(refused[i]));
    assert_true(guard_passes_header("Content-Disposition"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_worker_cannot_loosen_the_portals_rules_for_browsers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
