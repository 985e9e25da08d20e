/*
 * The topics that more than one program knows, and what each message holds. The tables that serve
 * them are head/services.c and agent/services.c.
 */
#ifndef DCONN_RPC_TOPICS_H
#define DCONN_RPC_TOPICS_H

/* clang-format off */

/* Failure handling. */
#define TOPIC_FACT        "fact"        /* to a head: a struct fact, for its error manager */
#define TOPIC_PING        "ping"        /* empty. Any message will do as an agent's answer */
#define TOPIC_WATCH       "watch"       /* to an agent: the next node in the ring, or NO_NODE */
#define TOPIC_LOSS        "loss"        /* to agents: a FACT_LOSS, in a step that goes on */
#define TOPIC_FAIL_WAIT   "fail-wait"   /* to an agent: a get's wait id. Its node has finished */
#define TOPIC_ENDING      "ending"      /* to agents: a struct ending, for the node's log */
#define TOPIC_KILL        "kill"        /* to an agent: SIGTERM or SIGKILL, for all of its tasks */
#define TOPIC_TO_LEADER   "to-leader"   /* up the agents' tree: a node, and its fact */
#define TOPIC_FROM_LEADER "from-leader" /* down it: a node to ping, or a committed fact */
#define TOPIC_HANDOVER    "handover"    /* from a monitor: see rpc/handover.h */
#define TOPIC_UNREAD_PMI  "unread-pmi"  /* from a monitor: a rank, and bytes that its agent left */

/* dconn status. */
#define TOPIC_STATUS      "status"      /* see head/status/survey.h, and for agents status/gather.h */

/* Start-up. */
#define TOPIC_SIDEBAND    "sideband"    /* between agents: libdconn's wire-up, and relayed data */
#define TOPIC_NODE_GONE   "node-gone"   /* to an agent: a node that its sideband cannot reach */
#define TOPIC_WARNING     "warning"     /* to a head: its kind, and text for the user */
#define TOPIC_TIMINGS     "timings"     /* to a head: a struct timings */
#define TOPIC_FALLBACK    "fallback"    /* to a head: the peer of a fallback, or the node itself */
#define TOPIC_RECORD      "record"      /* from the first monitor: see head/report/recording.h */

/* Services for ranks. */
#define TOPIC_DMODEX      "dmodex"      /* to an agent: a rank and a least version */
#define TOPIC_LEFT_DATA   "left-data"   /* the same to its head, and a limit, once it has finished */
#define TOPIC_PUBLISH     "publish"     /* to the root: a struct name_call */
#define TOPIC_NOTIFY      "notify"      /* to agents: see agent/pmix/upcalls/notify.c */
#define TOPIC_DRAIN       "drain"       /* to the root, and on to agents: see head/services/drain.h */
#define TOPIC_CLIENT_LOG  "client-log"  /* to a head: see head/services/client_log.h */
#define TOPIC_PROCTABLE   "proctable"   /* to a head, and on to its agents: see its proctable.h */
#define TOPIC_NAMESPACES  "namespaces"  /* to the root: likewise */
#define TOPIC_SIGNAL      "signal"      /* to a head, and on to its agents: see its signals.h */
#define TOPIC_BARRIER     "barrier"     /* to the root: see head/services/barrier.h */
#define TOPIC_CONFIRM     "confirm"     /* from the root to an agent: empty; likewise */

/* Spawn: see head/spawn/spawn.h. All but the first two go to the root. */
#define TOPIC_NEW_STEP    "new-step"    /* to agents: a step's number and its step_info */
#define TOPIC_STEP_GONE   "step-gone"   /* to agents: a step that has ended; to peers: its sender has */
#define TOPIC_SPAWN       "spawn"       /* a time limit, a step_info and a spawn_request */
#define TOPIC_GET_SPAWN   "get-spawn"   /* from a new agent. Reply: its step, PATH, the request */
#define TOPIC_READY       "ready"       /* from a new agent: a spawn_fault, its cause, the node count, a step_info */
#define TOPIC_RANKS_ENDED "ranks-ended" /* from a head: ranks */
#define TOPIC_STEP_ENDING "step-ending" /* from a head that is ending its step: the status */
#define TOPIC_STEP_OVER   "step-over"   /* from a head, last: an enum outcome */

/* Outside the family: see head/core/peers.h. */
#define TOPIC_INVITATION  "invitation"  /* from a monitor: see rpc/invitation.h */
#define TOPIC_FIND_STEP   "find-step"   /* to a peer, or an agent: see head/services/step_search.h */
#define TOPIC_STEP_FAILED "step-failed" /* as TOPIC_STEP_GONE and before it, across families */
#define TOPIC_JOB_BARRIER "job-barrier" /* to the root: see head/services/job_barrier.h */
#define TOPIC_SHARE_NAMES "share-names" /* to a peer: see head/services/name_sharing.h */

/* The programs of a one-task step: see agent/local/programs.h. Each has a program's id. */
#define TOPIC_PROGRAM_FAILED "program-failed" /* to the root: it has spawned, and not finalized */
#define TOPIC_END_PROGRAM    "end-program"    /* to the agent: a step that it spawned has failed */

/* clang-format on */

/* What the sender of a TOPIC_JOB_BARRIER knows of a step. */
enum step_knowledge {
	STEP_IS_NEW,
	STEP_IS_DESCRIBED,
	STEP_WAS_DESCRIBED, /* and then said to have ended */
};

/* Of the barriers across steps that decide whether a step is connected to its parent. */
#define PURPOSE_CONNECT "connect"
#define PURPOSE_DISCONNECT "disconnect"

#endif
