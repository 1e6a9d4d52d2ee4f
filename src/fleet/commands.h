/* commands.h - the subcommands of drover-fleet, each defined in the file of its name. */
#ifndef FLEET_COMMANDS_H
#define FLEET_COMMANDS_H

#include "fleet/command.h"

extern const struct command audit_command;
extern const struct command inventory_command;
extern const struct command notices_command;
extern const struct command repair_command;
extern const struct command condo_command;
extern const struct command maintenance_command;
extern const struct command reboot_command;
extern const struct command advisory_command;
extern const struct command portal_command;
extern const struct command pools_command;
extern const struct command describe_command;
extern const struct command drift_command;

#endif
