#include "sdk/probe/adapting.h"

#include "sdk/probe/lifecycle.h"
#include "sdk/probe/system.h"

void kymo_count_loss_(KymoLoss loss, uint64_t count)
{
    kymo_initialise();
    const KymoSession *session = kymo_session_get();
    if (session != NULL) {
        atomic_fetch_add_explicit(&session->member->lost[loss], count, memory_order_relaxed);
        kymo_session_put();
    }
}

bool kymo_get_output_(char path[PATH_MAX])
{
    const KymoSession *session = kymo_session_get();
    if (session == NULL)
        return false;
    bool is_open = atomic_load(&session->spool->state) != KYMO_SPOOL_LISTENING;
    kymo_copy_string(path, session->spool->output, PATH_MAX - 1);
    kymo_session_put();
    return is_open;
}

bool kymo_is_between_traces_(void)
{
    const KymoSession *session = kymo_session_get();
    if (session == NULL)
        return false;
    bool is_listening = atomic_load(&session->spool->state) == KYMO_SPOOL_LISTENING;
    kymo_session_put();
    return is_listening;
}

uint32_t kymo_count_starts_(void)
{
    const KymoSession *session = kymo_session_get();
    if (session == NULL)
        return 0;
    uint32_t count = atomic_load(&session->spool->n_starts);
    kymo_session_put();
    return count;
}

int64_t kymo_set_min_duration_(int64_t min_call_ns)
{
    const KymoSession *session = kymo_session_get();
    if (session == NULL)
        return 0;
    int64_t before_ns = atomic_exchange(&session->spool->min_call_ns, min_call_ns);
    kymo_session_put();
    return before_ns;
}

void kymo_await_flag_change_(uint32_t *seen, long timeout_ms)
{
    static _Atomic uint32_t no_changes;
    _Atomic uint32_t *changes = &no_changes;
    const KymoSession *session = kymo_session_get();
    if (session != NULL) {
        changes = &session->spool->flag_changes; /* which is never unmapped */
        kymo_session_put();
    }
    kymo_futex_wait(changes, *seen, timeout_ms);
    *seen = atomic_load(changes);
}
