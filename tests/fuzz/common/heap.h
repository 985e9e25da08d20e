/* Frees after code that lives as long as its process, so that each input can start it afresh. */
#ifndef DCONN_FUZZ_HEAP_H
#define DCONN_FUZZ_HEAP_H

/* From now on, notes each block that dconn or libevent allocates. */
void heap_track(void);
/* Frees those that are left, and stops. */
void heap_free_tracked(void);
/* For world.c, which stands in for malloc(). Returns the block. */
void *heap_note(void *block);

#endif
