/*
 * A spawn, at the root's head. It starts a launcher, whose agents fetch the spawn request, check
 * it, and say that they are ready. The new step and the others are then announced to each other.
 * Only then do its tasks run, and the parent gets its reply: a fault, and its cause or the
 * namespace. A spawn that is refused runs no program on any node.
 */
#ifndef DCONN_HEAD_SPAWN_SPAWN_H
#define DCONN_HEAD_SPAWN_SPAWN_H

#include "head/core/context.h"

/* TOPIC_SPAWN, TOPIC_GET_SPAWN and TOPIC_READY. */
head_service_fn spawn_serve, spawn_cancel, spawn_serve_request, spawn_on_ready;

/* TOPIC_PROGRAM_FAILED. */
head_service_fn spawn_on_program_failed;

#endif
