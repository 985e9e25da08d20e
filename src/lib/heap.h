/*
 * Keeps a stream of large payloads from faulting in new pages for each, which can halve its rate.
 *
 * glibc gives free memory back to the system once there is twice as much of it as the largest
 * mapped block that was ever freed: see M_MMAP_THRESHOLD in mallopt(3). A few payloads in flight
 * exceed that. So once traffic has proved heavy, we free one block of HEAP_BLOCK_SIZE, as a message
 * of that size would. A program that has set malloc's thresholds itself keeps them.
 */
#ifndef DCONN_LIB_HEAP_H
#define DCONN_LIB_HEAP_H

#include <dconn/backend.h>

#define HEAP_BLOCK_SIZE ((size_t)16 << 20)

/* A payload, or NULL, is being sent or received. Any thread. */
void heap_note_traffic(const struct dconn_blob *payload);

#endif
