/* faults.h - the faults that strike at a moment. Those of single messages and launches come from
 * the network and the nodes themselves, until the world is calm. */
#ifndef SIMULATION_FAULTS_H
#define SIMULATION_FAULTS_H

/* A run leaves some kinds out, so that the rest come thick. */
void faults_begin(void);

void faults_strike(void);
void faults_stop(void);

#endif
