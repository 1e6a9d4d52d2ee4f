#include "agent/examiner.h"

#include <glib.h>
#include <grp.h>
#include <pwd.h>
#include <signal.h>
#include <stdbool.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "model/wire.h"
#include "tls/self_check.h"

enum {
    GLANCE_MS = 20,
    ENTRY_BYTES = 1 << 20, /* a group's entry lists its members */
    MOST_DIFFERENCES = 100,
};

/* The loop and the thread each hold a reference. */
struct sitting {
    struct arena arena;
    char *folder;
    Examine *order;
    Vitals *vitals;
    int is_over; /* atomic */
};

struct examiner {
    const struct daemon *daemon;
    examiner_done_fn *done;
    void *context;
    struct event *glance;
    struct sitting *sitting; /* NULL between them */
    Examine *next;           /* a clone, or NULL */
};

static void clear(void *sitting)
{
    arena_free(&((struct sitting *)sitting)->arena);
}

static void look_up(Person *person, char *room)
{
    struct passwd user;
    struct group group;
    struct passwd *found_user = NULL;
    struct group *found_group = NULL;
    if (person->is_group)
        getgrnam_r(person->name, &group, room, ENTRY_BYTES, &found_group);
    else
        getpwnam_r(person->name, &user, room, ENTRY_BYTES, &found_user);
    person->is_found = found_user || found_group;
    if (found_user)
        person->found_id = found_user->pw_uid;
    if (found_group)
        person->found_id = found_group->gr_gid;
}

static void *look_over(void *context)
{
    struct sitting *sitting = context;
    const Examine *order = sitting->order;
    sigset_t all; /* the loop's signals would cut a timed wait short */
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    Vitals *vitals = sitting->vitals =
        self_check(sitting->folder, (int)(order->patience_ms / 2), &sitting->arena);
    AUTO_FREE char *room = xmalloc(ENTRY_BYTES);
    for (size_t i = 0; i < order->n_people && vitals->n_people < MOST_DIFFERENCES; i++) {
        Person *person = order->people[i];
        look_up(person, room);
        if (!person->is_found || person->found_id != person->id)
            ARENA_PUSH(&sitting->arena, vitals->people, vitals->n_people, person);
    }
    vitals->asked_ms = order->asked_ms;
    vitals->clock_ms = clock_wall_ms();
    g_atomic_int_set(&sitting->is_over, true);
    g_atomic_rc_box_release_full(sitting, clear);
    return NULL;
}

static void start_next(struct examiner *examiner)
{
    if (examiner->sitting || !examiner->next)
        return;
    struct sitting *sitting = examiner->sitting = g_atomic_rc_box_new0(struct sitting);
    sitting->folder = arena_strdup(&sitting->arena, examiner->daemon->folder);
    sitting->order = wire_copy(&sitting->arena, examiner->next);
    g_clear_pointer(&examiner->next, free);
    g_thread_unref(g_thread_new("examiner", look_over, g_atomic_rc_box_acquire(sitting)));
    event_add(examiner->glance, &(struct timeval){0, GLANCE_MS * 1000L});
}

static void on_glance(UNUSED evutil_socket_t fd, UNUSED short what, void *context)
{
    struct examiner *examiner = context;
    if (!g_atomic_int_get(&examiner->sitting->is_over))
        return;
    event_del(examiner->glance);
    FromAgent answer = FROM_AGENT__INIT;
    answer.body_case = FROM_AGENT__BODY_VITALS;
    answer.vitals = examiner->sitting->vitals;
    examiner->done(examiner->context, &answer);
    g_atomic_rc_box_release_full(g_steal_pointer(&examiner->sitting), clear);
    start_next(examiner);
}

struct examiner *examiner_new(const struct daemon *daemon, examiner_done_fn *done, void *context)
{
    struct examiner *examiner = xmalloc(sizeof *examiner);
    *examiner = (struct examiner){daemon, done, context,
                                  event_new(daemon->loop, -1, EV_PERSIST, on_glance, examiner)};
    return examiner;
}

void examiner_free(struct examiner *examiner)
{
    if (examiner->sitting)
        g_atomic_rc_box_release_full(examiner->sitting, clear);
    event_free(examiner->glance);
    free(examiner->next);
    free(examiner);
}

void examiner_begin(struct examiner *examiner, const Examine *order)
{
    free(examiner->next);
    examiner->next = wire_clone(order);
    start_next(examiner);
}
