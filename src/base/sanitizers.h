/* sanitizers.h - lets a program that starts with a clean environment report where its starter does.
 */
#ifndef BASE_SANITIZERS_H
#define BASE_SANITIZERS_H

#include "base/strlist.h"

/* Adds this process's settings, as NAME=VALUE. In a build without sanitizers it adds nothing. */
void sanitizers_hand_on(struct strlist *environment);

#endif
