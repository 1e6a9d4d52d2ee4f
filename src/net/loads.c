#include "net/loads.h"

#include <search.h>

#include "base/alloc.h"
#include "model/limits.h"

struct user_load {
    uint32_t uid;
    size_t connections;
    size_t bytes;
    struct log_gate gate;
};

struct loads {
    void *users; /* a search tree */
    size_t most_connections_each;
};

struct loads *loads_new(size_t most_connections_each)
{
    struct loads *loads = xmalloc(sizeof *loads);
    *loads = (struct loads){NULL, most_connections_each};
    return loads;
}

void loads_free(struct loads *loads)
{
    if (loads)
        tdestroy(loads->users, free);
    free(loads);
}

static int by_uid(const void *a, const void *b)
{
    return COMPARE(((const struct user_load *)a)->uid, ((const struct user_load *)b)->uid);
}

static struct user_load *find_user(struct loads *loads, uint32_t uid)
{
    struct user_load **found = tfind(&(struct user_load){uid}, &loads->users, by_uid);
    if (found)
        return *found;
    struct user_load *user = xmalloc(sizeof *user);
    *user = (struct user_load){uid};
    if (!tsearch(user, &loads->users, by_uid))
        abort();
    return user;
}

enum err_code load_begin(struct load *load, struct loads *loads, uint32_t uid, struct err *err)
{
    struct user_load *user = find_user(loads, uid);
    if (user->connections >= loads->most_connections_each)
        return err_set(err, ERR_TRY_LATER, "you have %zu commands connected, which is the limit",
                       loads->most_connections_each);
    user->connections++;
    *load = (struct load){user};
    return ERR_NONE;
}

void load_end(struct load *load)
{
    if (load->user) {
        load->user->connections--;
        load->user->bytes -= load->bytes;
    }
    *load = (struct load){0};
}

enum err_code load_hold(struct load *load, size_t bytes, struct err *err)
{
    if (!load->user)
        return ERR_NONE;
    bool grew = bytes > load->bytes;
    load->user->bytes += bytes - load->bytes;
    load->bytes = bytes;
    if (grew && load->user->bytes > LIMIT_USER_BYTES)
        return err_set(err, ERR_TRY_LATER,
                       "your commands have over %d MiB of requests and unread replies under way, "
                       "which is the limit",
                       LIMIT_USER_BYTES >> 20);
    return ERR_NONE;
}

struct log_gate *load_log_gate(const struct load *load)
{
    return load->user ? &load->user->gate : NULL;
}
