#include "store/lease.h"

#include <glib.h>
#include <string.h>

#include "store/postgres_format.h"

enum {
    TERM_MS = LEASE_LIFE_MS - 300, /* from when a renewal was sent */
    RENEWAL_PERIOD_MS = 400,
    WATCH_PERIOD_MS = 150,
    COURTESY_MS = 3 * WATCH_PERIOD_MS,
    SIGN_IN_PERIOD_MS = 3600 * 1000,
};

#define EXPIRY "clock_timestamp() + $2 * interval '1 millisecond'"

struct lease {
    struct store_place place;
    const char *holder;
    const char *address;
    GThread *thread;
    struct store_term term;

    GMutex lock; /* over these four */
    GCond changed;
    struct lease_view shown;
    bool is_resigning;
    bool is_stopping;

    /* The thread's own. */
    struct database *db;
    struct lease_view view;
    int64_t sign_in_due_ms;
};

static struct datum text(const char *value)
{
    return BYTES(((struct bytes){value, strlen(value)}));
}

static enum err_code take_row(void *context, const struct datum *row, UNUSED struct err *err)
{
    struct lease *lease = context;
    struct bytes heads = row[2].bytes;
    size_t length = LESSER(heads.length, (size_t)LEASE_LONGEST_LIST);
    lease->view.epoch = row[0].number;
    lease->view.is_led_by_other = !row[1].number;
    memcpy(lease->view.heads, heads.data, length);
    lease->view.heads[length] = '\0';
    lease->view.saw_other |= lease->view.is_led_by_other;
    return ERR_NONE;
}

/* One that is ours already is free: the process that held it is gone, or has resigned. */
static enum err_code watch(struct lease *lease, struct err *err)
{
    static const char sql[] = "SELECT epoch, (expires < clock_timestamp() OR holder = $1)::int,"
                              " (SELECT string_agg(address, ' ' ORDER BY address) FROM heads"
                              "  WHERE seen > clock_timestamp() - interval '7 days') FROM lease";
    return database_select(lease->db, STATEMENT(sql, text(lease->holder)), take_row, lease, err);
}

static enum err_code take(struct lease *lease, struct err *err)
{
    static const char sql[] =
        "UPDATE lease SET epoch = " POSTGRES_NEXT_EPOCH ", holder = $1, expires = " EXPIRY
        " WHERE expires < clock_timestamp() OR holder = $1 RETURNING epoch";
    int64_t sent_ms = store_term_clock_ms();
    int64_t epoch = 0;
    TRY(database_number(lease->db, STATEMENT(sql, text(lease->holder), NUMBER(LEASE_LIFE_MS)),
                        &epoch, err));
    if (!epoch)
        return ERR_NONE;
    lease->term.epoch = lease->view.epoch = epoch;
    atomic_store(&lease->term.until_ms, sent_ms + TERM_MS);
    lease->view.is_held = true;
    return ERR_NONE;
}

static enum err_code renew(struct lease *lease, struct err *err)
{
    static const char sql[] = "UPDATE lease SET expires = " EXPIRY " WHERE epoch = $1 RETURNING 1";
    int64_t sent_ms = store_term_clock_ms();
    int64_t until_ms = atomic_load(&lease->term.until_ms);
    if (sent_ms >= until_ms)
        return ERR_NONE;
    int64_t renewed = 0;
    TRY(database_number(lease->db, STATEMENT(sql, NUMBER(lease->term.epoch), NUMBER(LEASE_LIFE_MS)),
                        &renewed, err));
    /* An exchange, since a resignation may have ended the term meanwhile. */
    bool goes_on = renewed && store_term_lasts(&lease->term);
    atomic_compare_exchange_strong(&lease->term.until_ms, &until_ms,
                                   goes_on ? sent_ms + TERM_MS : 0);
    return ERR_NONE;
}

/* If the database does not hear of it, the lease expires by itself. */
static void release(struct lease *lease)
{
    static const char sql[] = "UPDATE lease SET expires = '-infinity' WHERE epoch = $1";
    struct err err;
    if (lease->db &&
        database_select(lease->db, STATEMENT(sql, NUMBER(lease->term.epoch)), NULL, NULL, &err))
        database_close(&lease->db);
    lease->view.is_held = false;
}

static enum err_code sign_in(struct lease *lease, struct err *err)
{
    static const char sql[] = "INSERT INTO heads VALUES ($1, clock_timestamp())"
                              " ON CONFLICT (address) DO UPDATE SET seen = excluded.seen";
    if (!*lease->address || store_term_clock_ms() < lease->sign_in_due_ms)
        return ERR_NONE;
    TRY(database_select(lease->db, STATEMENT(sql, text(lease->address)), NULL, NULL, err));
    lease->sign_in_due_ms = store_term_clock_ms() + SIGN_IN_PERIOD_MS;
    return ERR_NONE;
}

static enum err_code take_turn(struct lease *lease, struct err *err)
{
    if (!lease->db) {
        lease->sign_in_due_ms = 0;
        TRY(database_open(&lease->place, DATABASE_LEASE, &lease->db, err));
    }
    if (lease->view.is_held)
        TRY(renew(lease, err));
    TRY(sign_in(lease, err));
    TRY(watch(lease, err));
    return !lease->view.is_held && !lease->view.is_led_by_other ? take(lease, err) : ERR_NONE;
}

/* Gives how long to pause. */
static int work(struct lease *lease, bool resigns)
{
    if (resigns) {
        release(lease);
        return COURTESY_MS;
    }
    lease->view.trouble = (struct err){0};
    if (take_turn(lease, &lease->view.trouble))
        database_close(&lease->db);
    lease->view.has_news = true;
    return lease->view.is_held && lease->db ? RENEWAL_PERIOD_MS : WATCH_PERIOD_MS;
}

static void *keep(void *context)
{
    struct lease *lease = context;
    g_mutex_lock(&lease->lock);
    while (!lease->is_stopping) {
        bool resigns = lease->is_resigning;
        g_mutex_unlock(&lease->lock);
        int pause_ms = work(lease, resigns);
        g_mutex_lock(&lease->lock);
        lease->shown = lease->view;
        if (resigns)
            lease->is_resigning = false;
        if (!lease->is_resigning && !lease->is_stopping)
            g_cond_wait_until(&lease->changed, &lease->lock,
                              g_get_monotonic_time() + pause_ms * G_TIME_SPAN_MILLISECOND);
    }
    g_mutex_unlock(&lease->lock);
    if (lease->view.is_held)
        release(lease);
    database_close(&lease->db);
    return NULL;
}

struct lease *lease_new(const struct store_place *place, const char *holder, const char *address)
{
    struct lease *lease = xcalloc(1, sizeof *lease);
    lease->place = *place;
    lease->place.term = NULL;
    lease->holder = holder;
    lease->address = address;
    g_mutex_init(&lease->lock);
    g_cond_init(&lease->changed);
    lease->thread = g_thread_new("lease", keep, lease);
    return lease;
}

static void tell_thread(struct lease *lease, bool *flag)
{
    atomic_store(&lease->term.until_ms, 0);
    g_mutex_lock(&lease->lock);
    *flag = true;
    g_cond_signal(&lease->changed);
    g_mutex_unlock(&lease->lock);
}

void lease_free(struct lease *lease)
{
    if (!lease)
        return;
    tell_thread(lease, &lease->is_stopping);
    g_thread_join(lease->thread);
    g_mutex_clear(&lease->lock);
    g_cond_clear(&lease->changed);
    free(lease);
}

void lease_look(struct lease *lease, struct lease_view *view)
{
    g_mutex_lock(&lease->lock);
    *view = lease->shown;
    view->is_held &= !lease->is_resigning;
    g_mutex_unlock(&lease->lock);
}

const struct store_term *lease_term(const struct lease *lease)
{
    return &lease->term;
}

void lease_resign(struct lease *lease)
{
    tell_thread(lease, &lease->is_resigning);
}
