/* reload.c - `drover reload`. A new file is installed here, with the rights of the folder's owner,
 * since it names programs that nodes run as root. The controller only reads it. */
#include "net/reload.h"

#include <libgen.h>
#include <string.h>

#include "admin/cluster.h"
#include "admin/commands.h"
#include "admin/detect.h"
#include "admin/strangers.h"
#include "base/io.h"
#include "base/paths.h"
#include "base/say.h"
#include "site/limits.h"
#include "site/portal.h"
#include "site/site.h"

/* NULL if the controller does not say. */
static const SiteText *text_in_force(struct arena *arena)
{
    Reply *reply = NULL;
    struct err unreported;
    return client_ask(CALL__BODY_READ_SITE, &(ReadSite)READ_SITE__INIT, arena, &reply, &unreported)
               ? NULL
               : reply->site_text;
}

static void warn_of_portal_keys(const struct site *earlier, const struct site *later)
{
    AUTO_STRLIST struct strlist changed = {0};
    site_portal_add_changed_keys(earlier->portal, later->portal, &changed);
    AUTO_BUF struct buf keys = {0};
    strings_join(&keys, changed.items, changed.count, ", ");
    if (changed.count > 0)
        say_warning("a portal that is running keeps its earlier %s until 'drover portal stop' and "
                    "'drover portal start'",
                    buf_text(&keys));
}

static void review_change(const SiteText *before, const SiteText *after)
{
    struct site *earlier = NULL;
    struct site *later = NULL;
    struct err unreported;
    if (!site_parse("", (const char *)before->text.data, before->text.len, &earlier, &unreported) &&
        !site_parse("", (const char *)after->text.data, after->text.len, &later, &unreported)) {
        warn_of_portal_keys(earlier, later);
        strangers_warn(later, earlier);
    }
    site_free(earlier);
    site_free(later);
}

static enum err_code reload(struct arena *arena, const SiteText *before, bool is_given,
                            struct err *err)
{
    Health *health = NULL;
    TRY(reload_site(arena, &health, err));
    const SiteText *after = text_in_force(arena);
    bool is_same = before && after && strcmp(before->digest, after->digest) == 0;
    if (before && after && !is_same)
        review_change(before, after);
    say("The site file is in force: cluster %s has %u compute node%s.", health->cluster,
        health->nodes, PLURAL(health->nodes));
    if (is_same)
        say("It has not changed%s.",
            is_given
                ? ""
                : "; to install a copy that you have edited, run 'drover reload FILE' on the head");
    if (health->silent_nodes > 0)
        say("%u of them %s not responding; 'sinfo -d' tells which.", health->silent_nodes,
            health->silent_nodes == 1 ? "is" : "are");
    return ERR_NONE;
}

static enum err_code install_and_reload(struct cluster *cluster, const struct buf *text,
                                        struct err *err)
{
    struct folder *folder = &cluster->folder;
    AUTO_BUF struct buf earlier = {0};
    struct err other;
    bool had_one =
        !io_read_file(folder_file(folder, PATHS_SITE), SITE_MOST_BYTES, &earlier, &other);
    const SiteText *before = text_in_force(&folder->arena);
    TRY(folder_replace(folder, PATHS_SITE, text, err));
    enum err_code code = reload(&folder->arena, before, true, err);
    if (!code || code == ERR_OUTCOME_UNKNOWN || !had_one)
        return code;

    /* The second reload clears the controller's complaint about the file that has gone again. */
    Health *health = NULL;
    if (folder_replace(folder, PATHS_SITE, &earlier, &other) ||
        reload_site(&folder->arena, &health, &other))
        say_warning("putting back the earlier file: %s", other.message);
    return err_prefix(err, "the file was not installed");
}

enum err_code reload_run(const struct arguments *arguments, struct err *err)
{
    AUTO_ARENA struct arena arena = {0};
    TRY(cluster_aim_calls(arguments->folder, err));
    if (!*arguments->operands)
        return reload(&arena, text_in_force(&arena), false, err);

    AUTO_BUF struct buf text = {0};
    struct site *site = NULL;
    TRY(detect_read_given(*arguments->operands, &text, &site, err));
    site_free(site);
    Health *health = NULL;
    TRY(client_ping(NULL, &arena, &health, err));
    AUTO_CLUSTER struct cluster cluster = CLUSTER_INIT;
    TRY(cluster_open(&cluster, dirname(arena_strdup(&arena, client_socket_path(&arena))), err));
    if (!cluster_has_controller(&cluster))
        return err_set(err, ERR_INVALID, "a site file is installed on the head, where it lives");
    if (health->is_standby)
        return err_set(err, ERR_INVALID,
                       "this head is a standby; change the site file on %s, which leads",
                       health->host);
    return install_and_reload(&cluster, &text, err);
}
