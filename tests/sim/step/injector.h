/* Chooses the faults of a step's run, and their moments. It also provides the network's faults.h.
 */
#ifndef DCONN_SIM_STEP_INJECTOR_H
#define DCONN_SIM_STEP_INJECTOR_H

/* After the script, and before any process runs. */
void injector_plan(void);

#endif
