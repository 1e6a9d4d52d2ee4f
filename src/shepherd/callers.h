/* callers.h - answers the calls that the agent has let through to a shepherd: model/dial.proto. */
#ifndef SHEPHERD_CALLERS_H
#define SHEPHERD_CALLERS_H

#include "shepherd/steps.h"

/* It never waits for the caller. `connection` stays the shepherd's, to close. */
void callers_answer(struct steps *steps, bool script_is_running, Series *series,
                    ProtobufCBinaryData packed, int connection);

#endif
