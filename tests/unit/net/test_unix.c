#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/io.h"
#include "net/unix.h"
#include "unit.h"

TEST(a_socket_that_was_left_behind_is_replaced_in_one_step)
{
    char folder[] = "/tmp/drover-unix-XXXXXX";
    assert_non_null(mkdtemp(folder));
    AUTO_FREE char *path = xasprintf("%s/socket", folder);
    close(unix_listen(path, 0666));
    AUTO_CLOSE int watch = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    assert_true(inotify_add_watch(watch, folder, IN_DELETE | IN_ATTRIB | IN_MOVED_TO) >= 0);

    AUTO_CLOSE int listener = unix_listen_without_gap(path, 0666);
    AUTO_CLOSE int caller = unix_connect(path);
    assert_true(listener >= 0 && caller >= 0);
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    assert_int_equal(status.st_mode, S_IFSOCK | 0666);

    _Alignas(struct inotify_event) char events[1024];
    ssize_t length = read(watch, events, sizeof events);
    uint32_t befell = 0;
    for (ssize_t at = 0; at < length;) {
        const struct inotify_event *event = (const struct inotify_event *)&events[at];
        befell |= event->len && strcmp(event->name, "socket") == 0 ? event->mask : 0;
        at += (ssize_t)(sizeof *event + event->len);
    }
    assert_int_equal(befell, IN_MOVED_TO);
    assert_int_equal(unlink(path), 0);
    assert_int_equal(rmdir(folder), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_socket_that_was_left_behind_is_replaced_in_one_step),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
