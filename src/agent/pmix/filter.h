/*
 * The filter reads the messages between libpmix's server and the ranks. It mends what the server
 * gets wrong, in a way that holds for any release of the library, also one that was installed after
 * the agent was built: it relies on the wire protocol, which releases share, and on no private
 * function or struct.
 *
 *   fault                                          releases      mended in       test
 *   a failed fence succeeds for all but one rank   4.2.3 to 6.1  collective.c    pmix-releases.bats
 *   a fence goes on without a rank whose last      4.2 to 6.1    collective.c    data.bats
 *   program has just ended
 *   a time limit on a connect or a group crashes   4.2 to 6.1    collective.c    collectives.bats
 *   or hangs the server, or is not kept
 *   a value that was replaced is still given out   4.2 to 6.1    data/kvs.c      data.bats
 *   four formats of the messages for groups        4.2 to 6.1    group.c         pmix-releases.bats
 *   a rank in a user namespace is refused          4.2 to 6.1    greeting.c      gate.bats
 *   one encoding for all ranks of a node           4.2 to 6.1    encodings.c     stores.bats
 *   a client of PMIx 3 cannot read fetched data    4.2 to 6.1    repack.c        collectives.bats
 *   a default event handler gets no events         4.2 to 6.1    see default_handler.h
 *   each query leaks memory                        5.0           query_request.c growth.bats
 *
 * libpmix has no hook for this, so the agent defines the C library's functions that libpmix calls
 * on a client's socket. See libc.c.
 */
#ifndef DCONN_AGENT_PMIX_FILTER_H
#define DCONN_AGENT_PMIX_FILTER_H

/* Before libpmix starts. */
void filter_install(void);
/*
 * For a call that follows a rank's PMIx_Init. Ends the step unless that call's request and its
 * reply went through the filter.
 */
void filter_assert_in_force(void);

#endif
