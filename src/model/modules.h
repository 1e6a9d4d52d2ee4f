/* modules.h - the part of software.h that gives a command Lmod's `module`, and the site's stack.
 *
 * Lmod is not run, nor its start-up file read, until `module` is called or a stack has modules to
 * load. The shell's side of this is drover-modules.sh, which lies beside the programs.
 */
#ifndef MODEL_MODULES_H
#define MODEL_MODULES_H

#include "model/software.h"

MUST_USE enum err_code modules_wrap(const struct software_wish *wish, char ***arguments,
                                    struct variables *variables, struct err *err);

#endif
