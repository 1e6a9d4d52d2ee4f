/* pam.c - asking PAM about a password, and about an account. */
#include <stdbool.h>
#include <string.h>

#include "doorman/doorman.h"
#include "net/custody.h"

#ifdef DROVER_PAM
#include <security/pam_appl.h>

struct dialogue {
    const char *password; /* NULL once it has been given */
    bool wanted_more;
};

/* The password answers the first hidden prompt, and there is nobody to put any other to. */
static int converse(int count, const struct pam_message **messages, struct pam_response **responses,
                    void *context)
{
    struct dialogue *dialogue = context;
    int asked = -1;
    for (int i = 0; i < count; i++) {
        int style = messages[i]->msg_style;
        if (style == PAM_PROMPT_ECHO_OFF && dialogue->password && asked < 0)
            asked = i;
        else if (style != PAM_TEXT_INFO && style != PAM_ERROR_MSG)
            dialogue->wanted_more = true;
    }
    if (count <= 0 || dialogue->wanted_more)
        return PAM_CONV_ERR;
    /* Some modules give no place for the answers to what is only a message. */
    if (!responses)
        return asked < 0 ? PAM_SUCCESS : PAM_CONV_ERR;
    *responses = xcalloc((size_t)count, sizeof **responses);
    if (asked >= 0) {
        (*responses)[asked].resp = xstrdup(dialogue->password);
        dialogue->password = NULL;
    }
    return PAM_SUCCESS;
}

/* They name code that root loads. */
static enum err_code check_own_files(const DoorSettings *settings, struct arena *arena,
                                     struct err *err)
{
    const char *service = arena_printf(arena, "%s/%s", settings->pam_folder, settings->pam_service);
    if (!custody_check(settings->pam_folder, err) && !custody_check(service, err))
        return ERR_NONE;
    err->code = ERR_SYSTEM;
    return err_prefix(err, "only root may be able to change the PAM service");
}

enum err_code pam_check(const DoorSettings *settings, const char **name, const char *password,
                        const char *address, struct arena *arena, struct err *err)
{
    const char *folder = *settings->pam_folder ? settings->pam_folder : NULL;
    if (folder)
        TRY(check_own_files(settings, arena, err));
    struct dialogue dialogue = {password};
    struct pam_conv conversation = {converse, &dialogue};
    pam_handle_t *pam = NULL;
    int result = pam_start_confdir(settings->pam_service, *name, &conversation, folder, &pam);
    if (result != PAM_SUCCESS)
        return err_set(err, ERR_SYSTEM, "cannot start the PAM service '%s': %s",
                       settings->pam_service, pam_strerror(NULL, result));
    if (*address)
        result = pam_set_item(pam, PAM_RHOST, address);
    const char *stage = "authentication";
    if (result == PAM_SUCCESS && password)
        result = pam_authenticate(pam, PAM_DISALLOW_NULL_AUTHTOK);
    if (result == PAM_SUCCESS) {
        stage = "account check";
        /* An expired password refuses even those who do not use it: a stack may stop at that
         * answer, as Debian's does, before the lines that would have barred the user. */
        result = pam_acct_mgmt(pam, password ? PAM_DISALLOW_NULL_AUTHTOK : 0);
    }
    const void *settled = NULL;
    if (result == PAM_SUCCESS && pam_get_item(pam, PAM_USER, &settled) == PAM_SUCCESS && settled)
        *name = arena_strdup(arena, settled);
    if (result != PAM_SUCCESS)
        err_fill(err, ERR_DENIED, "PAM's %s failed: %s%s", stage, pam_strerror(pam, result),
                 dialogue.wanted_more ? " (a module asked for more than a password)" : "");
    pam_end(pam, result);
    return result == PAM_SUCCESS ? ERR_NONE : ERR_DENIED;
}
#else
enum err_code pam_check(UNUSED const DoorSettings *settings, UNUSED const char **name,
                        const char *password, UNUSED const char *address,
                        UNUSED struct arena *arena, struct err *err)
{
    return password ? err_set(err, ERR_SYSTEM, "this build has no PAM, so log in with a token")
                    : ERR_NONE;
}
#endif
