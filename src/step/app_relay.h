/* app_relay.h - what drover-step does as APP_STEP: it joins each caller to the socket of the job's
 * app.
 *
 * It runs as the job's owner and in the job's mounts, so root never opens that socket.
 */
#ifndef STEP_APP_RELAY_H
#define STEP_APP_RELAY_H

/* Returns when the job ends. */
void app_relay_run(void);

#endif
