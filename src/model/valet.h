/* valet.h - what the doorman tells the valet that it starts. */
#ifndef MODEL_VALET_H
#define MODEL_VALET_H

/* Set if the user's login shell failed or hung, and so gave the valet nothing. */
#define VALET_NO_PROFILE_VARIABLE "DROVER_NO_PROFILE"

#endif
