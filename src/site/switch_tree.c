/* switch_tree.c - walking the tree of switches, for the scheduler, which reads no file. */
#include "site/site.h"

size_t site_switch_at(const struct site *site, size_t island, size_t level)
{
    while (island != SITE_NOT_FOUND && site->switches[island].parent != SITE_NOT_FOUND &&
           site->switches[site->switches[island].parent].level <= level)
        island = site->switches[island].parent;
    return island;
}
