/* Barriers on remote memory, as the rest of the library sees them. */
#ifndef DCONN_LIB_BARRIER_H
#define DCONN_LIB_BARRIER_H

struct memory;

/* Destroys the barriers that remain. Unlocked. */
void barriers_destroy(struct memory *memory);

#endif
