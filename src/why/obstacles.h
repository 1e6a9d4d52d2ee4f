/* obstacles.h - each thing that keeps a job waiting, as a sentence in the voice's arena. */
#ifndef WHY_OBSTACLES_H
#define WHY_OBSTACLES_H

#include "why/phrases.h"

const char *obstacle_sentence(const struct voice *voice, const Job *job, const Obstacle *obstacle);

/* Whom to ask about it; NULL if there is nobody. */
const char *obstacle_referral(const Obstacle *obstacle);

#endif
