/* container.h - the part of software.h that runs a command by `apptainer exec`. */
#ifndef MODEL_CONTAINER_H
#define MODEL_CONTAINER_H

#include "model/software.h"

/* Whether the image is one that Apptainer fetches, such as docker://debian, and not a path. */
bool container_is_remote(const char *image);

MUST_USE enum err_code container_wrap(const struct software_wish *wish, char ***arguments,
                                      struct variables *variables, struct err *err);

#endif
