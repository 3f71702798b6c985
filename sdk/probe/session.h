/* One process's place in a trace. Functions that can fail return 0 or a negative errno. */
#pragma once

#include "sdk/probe/spool.h"

typedef struct {
    KymoSpool *spool;
    KymoGeometry geometry;
    KymoMember *member;
    uint32_t member_id;
    bool has_counter;
} KymoSession;

/* Maps a spool. -ENOENT if its trace has ended. */
int kymo_session_open(KymoSession *session, const char *spool_path);

/* Enters this process in the trace. was_expected: kymo_session_expect() announced it. */
int kymo_session_join(KymoSession *session, bool is_supervisor, bool was_expected);

/* Keeps the trace open for a process that is about to be made. */
void kymo_session_expect(const KymoSession *session);

/* Returns when the recorder has answered, or has died (-EPIPE). */
int kymo_session_request(const KymoSession *session, KymoRequest request);

/* Threads and sites keep pointers into the spool, so this puts zeroed memory in its place. */
void kymo_session_close(const KymoSession *session);

/* Says on stderr, once for the whole trace, that it is no longer being written. */
void kymo_session_tell_failure(const KymoSession *session);

/* A chunk of the size wanted, or a small one if large ones are scarce. NULL if there is none and
 * waiting is not allowed or would not help. *waited is set if this slept. */
KymoChunk *kymo_session_claim(const KymoSession *session, KymoChunkSize *size, bool may_wait,
                              bool *waited);

static inline uint64_t kymo_session_ticks(const KymoSession *session)
{
    return session->has_counter ? kymo_counter_ticks_() : (uint64_t)kymo_monotonic_ns();
}

static inline void kymo_session_count_loss(const KymoSession *session, KymoLoss loss)
{
    atomic_fetch_add_explicit(&session->member->lost[loss], 1, memory_order_relaxed);
}
