/* scontrol_reservations.c - the commands of scontrol that create, update and delete them. */
#include <string.h>

#include "base/clock.h"
#include "base/local_zone.h"
#include "cli/calls.h"
#include "cli/slurm/scontrol.h"
#include "dialect/slurm/keywords.h"
#include "dialect/slurm/reservations.h"
#include "net/people.h"

/* With TimeZone=, wherever it stands, times are read in that zone. */
static enum err_code read_words(struct scontrol_request *request, ChangeReservation *change,
                                struct err *err)
{
    const char *own_zone = getenv("TZ");
    own_zone = own_zone ? arena_strdup(request->arena, own_zone) : NULL;
    for (size_t i = 0; i < request->count; i++)
        if (slurm_word_is(request->words[i], "TimeZone", 5))
            local_zone_set(slurm_keyword_value(request->words[i]));
    enum err_code code = ERR_NONE;
    int64_t now_ms = clock_wall_ms();
    for (size_t i = 0; i < request->count && !code; i++)
        code = slurm_parse_reservation_edit(request->words[i], now_ms, request->arena, change, err);
    local_zone_set(own_zone);
    return code;
}

static enum err_code look_up(const ReservationEdit *edit, Guest *guest, struct arena *arena,
                             struct err *err)
{
    enum err_code code = ERR_NONE;
    if (edit->key == RESERVATION_EDIT__KEY__GROUPS)
        code = people_parse_group(guest->name, &guest->id, err);
    if (edit->key == RESERVATION_EDIT__KEY__USERS) {
        code = people_parse_user(guest->name, &guest->id, err);
        if (!code)
            guest->name = arena_strdup(arena, people_user_name(guest->id));
    }
    if (code)
        guest->id = UINT32_MAX;
    /* Somebody who has left can still be taken off the list. */
    return edit->sign < 0 ? ERR_NONE : code;
}

static enum err_code ask(struct scontrol_request *request, ChangeReservation *change, Reply **reply,
                         struct err *err)
{
    TRY(read_words(request, change, err));
    if (change->verb != CHANGE_RESERVATION__VERB__CREATE && !*change->name)
        return err_set(err, ERR_INVALID, "Reservation must be given: add ReservationName=NAME");
    if (change->verb == CHANGE_RESERVATION__VERB__UPDATE && change->n_edits == 0)
        return err_set(err, ERR_INVALID, "No changes specified");
    if (change->verb == CHANGE_RESERVATION__VERB__DELETE && change->n_edits > 0)
        return err_set(err, ERR_INVALID, "delete takes only ReservationName=NAME");
    for (size_t i = 0; i < change->n_edits; i++)
        for (size_t g = 0; g < change->edits[i]->n_guests; g++)
            TRY(look_up(change->edits[i], change->edits[i]->guests[g], request->arena, err));
    change->callers_zone = local_zone_name(request->arena);
    return client_ask(CALL__BODY_CHANGE_RESERVATION, change, request->arena, reply, err);
}

static bool names_reservation(const char *word)
{
    return slurm_word_is(word, "ReservationName", 3);
}

enum err_code scontrol_change_reservation(struct scontrol_request *request, struct err *err)
{
    static const char *const contexts[] = {"Error creating the reservation",
                                           "Error updating the reservation", "delete_reservation"};
    ChangeReservation change = CHANGE_RESERVATION__INIT;
    change.verb = (ChangeReservation__Verb)request->variant;
    bool named = false;
    for (size_t i = 0; i < request->count; i++)
        named |= names_reservation(request->words[i]);
    if (!named)
        return err_set(
            err, ERR_INVALID,
            "this is not supported for anything but a reservation: " SCONTROL_SITE_FILE_ONLY);
    if (change.verb == CHANGE_RESERVATION__VERB__DELETE && request->count == 2 &&
        !slurm_keyword_value(request->words[0]) && !slurm_keyword_value(request->words[1]))
        change.name = request->words[--request->count];

    Reply *reply = NULL;
    if (ask(request, &change, &reply, err)) {
        slurm_report_failure(contexts[change.verb], err);
        request->failed = true;
    } else if (change.verb == CHANGE_RESERVATION__VERB__CREATE) {
        printf("Reservation created: %s\n", reply->reservation->name);
    } else if (change.verb == CHANGE_RESERVATION__VERB__UPDATE) {
        puts("Reservation updated.");
    }
    return ERR_NONE;
}
