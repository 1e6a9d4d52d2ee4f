/* paths.h - where a cluster keeps its files, and where Drover's programs are. */
#ifndef BASE_PATHS_H
#define BASE_PATHS_H

#include "base/err.h"

/* The folder of the cluster that root starts for everyone. */
#define PATHS_SYSTEM_FOLDER "/var/lib/drover"

/* Names inside a cluster's folder. */
#define PATHS_SOCKET "socket"
#define PATHS_LOCK "lock"
#define PATHS_HOST "host" /* a link to the name of the machine that runs the controller */
#define PATHS_NODE_SOCKET "node-socket"
#define PATHS_GRANT_KEY "grant.key"
#define PATHS_SITE "site.yaml"
#define PATHS_STORE "store"
#define PATHS_SITE_IN_FORCE PATHS_STORE "/site-in-force.yaml"
#define PATHS_SITE_SEEN PATHS_STORE "/site-seen.yaml" /* see controller/site_file.h */
#define PATHS_INHERITED_GRANT_KEY PATHS_STORE "/" PATHS_GRANT_KEY
#define PATHS_ARCHIVES PATHS_STORE "/archive"
#define PATHS_SPOOL "spool"
#define PATHS_CONTAINMENT_LACKS "containment-lacks" /* as the spawner last found */
#define PATHS_LEARNT PATHS_STORE "/pool-nodes"
#define PATHS_ALLOCATIONS "allocations"
#define PATHS_LODGING "lodging" /* in the folder of an agent in an allocation */
#define PATHS_STAND_INS "filesystems"
#define PATHS_AUTHORITY "authority"         /* made by `drover init` */
#define PATHS_HEAD_NODE "node"              /* the name that the head has joined under, if it has */
#define PATHS_CREDENTIALS "credentials"     /* made by `drover join` */
#define PATHS_PORTAL_WANTED "portal.wanted" /* made by `drover portal start` on a site's node */
#define PATHS_PORTAL_ADDRESS "portal.address"
#define PATHS_PORTAL_TOKEN "portal.token"
#define PATHS_PORTAL_AUTHORITY "portal-authority.pem"

#define PATHS_SOCKET_VARIABLE "DROVER_SOCKET"

/* The caller frees each result. */

/* This user's default: the system's for root, else $XDG_STATE_HOME/drover, which is usually
 * ~/.local/state/drover. NULL if the user has no home. */
char *paths_own_folder(void);

/* The folder that holds the running program, and so all of Drover's. */
char *paths_program_folder(void);

/* The folder of the real Slurm's commands: `given`, or if that is NULL the first on the PATH that
 * has an sbatch which is not Drover's. */
MUST_USE enum err_code paths_find_slurm(const char *given, char **folder, struct err *err);

#endif
