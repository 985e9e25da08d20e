/*
 * Fault: libpmix's listener thread wakes from select() every 2 s, so an idle job has OS noise.
 * Releases: 4.2.0 to 4.2.5, and 5.0.0. The others accept on the progress thread.
 * Test: sessions.bats, "an idle job wakes no thread of an agent".
 *
 * The descriptor that the thread selects on is replaced by one that is always readable. The thread
 * then goes straight to our accept(), and sleeps there. The agent never asks libpmix to stop it.
 */
#ifndef DCONN_AGENT_PMIX_COMPAT_LISTENER_THREAD_H
#define DCONN_AGENT_PMIX_COMPAT_LISTENER_THREAD_H

/* Once, after libpmix has started. Learns which thread is its progress thread. */
void listener_thread_init(void);
/* From accept(). Returns the socket to accept on. Blocks, but never on the progress thread. */
int listener_thread_await(int listener);
/* From accept(). Returns once the progress thread has ended the callback that it may be in. */
void listener_thread_let_pass(void);

#endif
