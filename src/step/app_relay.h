/* usher.h - what drover-step does as APP_STEP: it joins each caller to the socket of the job's app.
 *
 * It runs as the job's owner and in the job's mounts, so root never opens that socket.
 */
#ifndef STEP_USHER_H
#define STEP_USHER_H

/* Returns when the job ends. */
void usher_run(void);

#endif
