/* up.c - `drover up`: choosing the site file, and starting whatever of the cluster is down. */
#include <errno.h>
#include <glib.h>
#include <unistd.h>

#include "admin/access.h"
#include "admin/commands.h"
#include "admin/detect.h"
#include "admin/on_slurm.h"
#include "admin/personal.h"
#include "admin/portal.h"
#include "admin/summary.h"
#include "base/io.h"
#include "base/paths.h"
#include "base/say.h"
#include "site/limits.h"

/* The site that the controller is to run. */
struct choice {
    struct buf text;
    struct site *site;
};

static void choice_free(struct choice *choice)
{
    buf_free(&choice->text);
    site_free(choice->site);
}

static enum err_code parse_choice(const char *name, struct choice *choice, struct err *err)
{
    return site_parse(name, choice->text.data, choice->text.len, &choice->site, err);
}

static enum err_code choose_on_slurm(const struct arguments *arguments, struct choice *choice,
                                     struct err *err)
{
    TRY(on_slurm_describe(arguments, &choice->text, err));
    return parse_choice("--on", choice, err);
}

/* A bad one leaves the choice without a site, if the controller has an earlier one to go on with.
 */
static enum err_code parse_stored(struct cluster *cluster, const char *path, struct choice *choice,
                                  struct err *err)
{
    enum err_code code = parse_choice(path, choice, err);
    return folder_has(&cluster->folder, PATHS_SITE_IN_FORCE) ? ERR_NONE : code;
}

static enum err_code choose_stored(struct cluster *cluster, struct choice *choice, struct err *err)
{
    const char *path = folder_file(&cluster->folder, PATHS_SITE);
    bool stored = access(path, F_OK) == 0 || errno != ENOENT;
    if (stored)
        TRY(io_read_file(path, SITE_MOST_BYTES, &choice->text, err));
    if (stored && (cluster->controller.pid || !detect_mark_length(&choice->text) ||
                   getenv(ON_SLURM_WITHIN_VARIABLE)))
        return parse_stored(cluster, path, choice, err);
    buf_truncate(&choice->text, 0);
    TRY((on_slurm_is_within() ? on_slurm_describe_allocation : detect_site)(&choice->text, err));
    return parse_choice("the detected site", choice, err);
}

/* Leaves no controller running on any other site. The order is such that a full disk changes
 * nothing, and an interruption leaves no controller out of step with the file. */
static enum err_code install_site(struct cluster *cluster, const struct buf *text, struct err *err)
{
    if (folder_file_holds(&cluster->folder, PATHS_SITE, text))
        return folder_file_holds(&cluster->folder, PATHS_SITE_IN_FORCE, text) ||
                       folder_file_holds(&cluster->folder, PATHS_SITE_SEEN, text)
                   ? ERR_NONE
                   : service_stop(&cluster->controller, err);
    TRY(folder_stage(&cluster->folder, PATHS_SITE, text, err));
    TRY(service_stop(&cluster->portal, err));
    TRY(service_stop(&cluster->controller, err));
    return folder_commit(&cluster->folder, PATHS_SITE, err);
}

static void say_result(struct cluster *cluster, const struct site *site, const Health *health)
{
    AUTO_BUF struct buf size = {0};
    if (site && !*health->site_problem)
        summary_add_size(&size, site, NULL);
    else
        buf_add_text(&size, "on an earlier site file");
    say("Cluster %s is up: %s", health->cluster, buf_text(&size));
    say("  folder      %s", cluster->folder.path);
    service_say(&cluster->controller);
    if (health->is_standby)
        say("  leader      %s; this head is a standby", health->host);
    if (cluster_has_agent(cluster))
        service_say(&cluster->agent);
    portal_say(cluster);
    access_say_next_steps(cluster);
    if (*health->alarm)
        say_warning("new work is being refused: %s", health->alarm);
    if (geteuid() == 0)
        access_warn_if_private(cluster);
}

/* It does not wait for the controller, since a cluster's machines come up in any order. */
static enum err_code start_node(struct cluster *cluster, const struct arguments *arguments,
                                struct err *err)
{
    if (arguments->site || arguments->on || arguments->listen)
        return err_set(err, ERR_INVALID,
                       "%s is a node's folder, and the site file lives on the head",
                       cluster->folder.path);
    TRY(access_write_env(cluster, err));
    TRY(service_run_at_level(&cluster->agent, arguments->log_level, err));
    portal_settle(cluster, NULL, arguments);
    TRY(access_write_env(cluster, err));
    say("This node is up; 'scontrol ping' tells whether it reaches the controller.");
    say("  folder      %s", cluster->folder.path);
    service_say(&cluster->agent);
    portal_say(cluster);
    return ERR_NONE;
}

static enum err_code check_slurm_options(const struct arguments *arguments, struct err *err)
{
    if (g_strcmp0(arguments->on, "slurm") == 0)
        return ERR_NONE;
    if (arguments->max_allocations || arguments->idle)
        return err_set(err, ERR_INVALID, "--max-allocations and --idle go with --on slurm");
    if (*arguments->operands)
        return err_set(err, ERR_INVALID, "unexpected argument '%.80s'; see 'drover up --help'",
                       *arguments->operands);
    return ERR_NONE;
}

enum err_code up_run(const struct arguments *arguments, struct err *err)
{
    __attribute__((cleanup(choice_free))) struct choice choice = {0};
    TRY(check_slurm_options(arguments, err));
    bool is_given = arguments->site || arguments->on;
    if (arguments->on)
        TRY(choose_on_slurm(arguments, &choice, err));
    else if (arguments->site)
        TRY(detect_read_given(arguments->site, &choice.text, &choice.site, err));

    AUTO_FREE char *path = NULL;
    AUTO_CLUSTER struct cluster cluster = CLUSTER_INIT;
    TRY(folder_choose(arguments->folder, &path, err));
    TRY(cluster_open(&cluster, path, err));
    if (!cluster_has_controller(&cluster))
        return start_node(&cluster, arguments, err);
    if (!is_given)
        TRY(choose_stored(&cluster, &choice, err));
    /* Before anything is stopped for it. */
    if (arguments->listen && choice.site && choice.site->pool_count == 0)
        return err_set(err, ERR_INVALID, "--listen is for a site with pools");

    cluster.within = choice.site && choice.site->pool_count ? choice.site->pools[0].within : 0;
    TRY(access_write_env(&cluster, err));
    TRY(install_site(&cluster, &choice.text, err));
    TRY(service_stop_for_level(&cluster.controller, arguments->log_level, err));
    TRY(service_stop_for_level(&cluster.agent, arguments->log_level, err));
    TRY(personal_settle(&cluster, choice.site, arguments->listen, arguments->log_level, err));
    Health *health = NULL;
    TRY(cluster_start(&cluster, arguments->log_level, &health, err));
    portal_settle(&cluster, choice.site, arguments);
    TRY(access_write_env(&cluster, err));
    say_result(&cluster, choice.site, health);
    if (arguments->site && health->is_standby &&
        !folder_file_holds(&cluster.folder, PATHS_SITE_IN_FORCE, &choice.text))
        say_warning("a standby's site file is not put in force; run 'drover reload FILE' on %s",
                    health->host);
    if (*health->site_problem && is_given)
        return err_set(err, ERR_INVALID, "the site file was refused: %s", health->site_problem);
    if (*health->site_problem)
        say_warning("the site file was refused: %s", health->site_problem);
    return ERR_NONE;
}
