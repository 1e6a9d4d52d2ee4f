#include "core/reservations/access_lists.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

#include "model/limits.h"

struct list {
    Guest **items;
    size_t count;
};

/* Taking away one who is allowed, or adding one who is denied, leaves them unlisted. */
static void apply(struct list *list, Guest *guest)
{
    size_t at = 0;
    while (at < list->count && strcmp(list->items[at]->name, guest->name) != 0)
        at++;
    if (at == list->count)
        list->items[list->count++] = guest;
    else if (list->items[at]->denied != guest->denied)
        memmove(&list->items[at], &list->items[at + 1], (--list->count - at) * sizeof(Guest *));
}

static enum err_code check_count(size_t count, struct err *err)
{
    if (count > LIMIT_GUESTS)
        return err_set(err, ERR_TOO_BIG, "a list may have at most %d names", LIMIT_GUESTS);
    return ERR_NONE;
}

static enum err_code edit_list(Guest ***items, size_t *count, const ReservationEdit *edit,
                               struct arena *arena, struct err *err)
{
    size_t kept = edit->sign ? *count : 0;
    TRY(check_count(edit->n_guests, err));
    struct list list = {arena_alloc(arena, (kept + edit->n_guests) * sizeof(Guest *))};
    for (; list.count < kept; list.count++)
        list.items[list.count] = (*items)[list.count];
    for (size_t i = 0; i < edit->n_guests; i++) {
        Guest *guest = arena_copy(arena, edit->guests[i], sizeof *guest);
        if (edit->key == RESERVATION_EDIT__KEY__ACCOUNTS) {
            g_autofree char *lowered = g_ascii_strdown(guest->name, -1);
            guest->name = arena_strdup(arena, lowered);
        }
        if (!*guest->name || strlen(guest->name) > LIMIT_NAME_BYTES)
            return err_set(err, ERR_INVALID, "a name must have 1 to %d bytes", LIMIT_NAME_BYTES);
        guest->denied = guest->denied || edit->sign < 0;
        apply(&list, guest);
    }
    TRY(check_count(list.count, err));
    for (size_t i = 1; i < list.count; i++)
        if (list.items[i]->denied != list.items[0]->denied)
            return err_set(err, ERR_INVALID,
                           "a list either allows or denies, and this would do one for %.60s and "
                           "the other for %.60s",
                           list.items[0]->name, list.items[i]->name);
    *items = list.items;
    *count = list.count;
    return ERR_NONE;
}

enum err_code access_lists_edit(Reservation *record, const ReservationEdit *edit,
                                struct arena *arena, struct err *err)
{
    if (edit->key == RESERVATION_EDIT__KEY__USERS)
        return edit_list(&record->users, &record->n_users, edit, arena, err);
    if (edit->key == RESERVATION_EDIT__KEY__GROUPS)
        return edit_list(&record->groups, &record->n_groups, edit, arena, err);
    return edit_list(&record->accounts, &record->n_accounts, edit, arena, err);
}

enum err_code access_lists_check(const Reservation *record, struct err *err)
{
    if (record->n_users + record->n_groups + record->n_accounts == 0)
        return err_set(err, ERR_INVALID,
                       "Reservation request lacks users, groups or accounts: give Users=root if it "
                       "is for nobody else");
    if (record->n_groups > 0 && record->groups[0]->denied)
        return err_set(err, ERR_INVALID, "a group such as %.60s can be allowed, but not denied",
                       record->groups[0]->name);
    if (record->n_groups > 0 && record->n_users > 0 && record->users[0]->denied)
        return err_set(err, ERR_INVALID, "users cannot be denied where groups are allowed");
    return ERR_NONE;
}
