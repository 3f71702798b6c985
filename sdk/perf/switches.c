/* The program's side of tracing context switches. The recorder does the tracing. */
#include "sdk/perf/switches.h"

#include "sdk/perf/events.h"
#include "sdk/probe/lifecycle.h"

enum { LIFE_CHECK_MS = 100 };

static _Atomic bool wish, has_wish;

static int ask_recorder(const KymoSession *session)
{
    KymoMember *member = session->member;
    atomic_store(&member->wants_switches, atomic_load(&wish));
    uint32_t ticket = atomic_fetch_add(&member->switches_asked, 1) + 1;
    kymo_ring(session->spool);
    for (uint32_t answered;
         (int32_t)((answered = atomic_load(&member->switches_answered)) - ticket) < 0;) {
        uint32_t state = atomic_load(&session->spool->state);
        if (kymo_recorder_died(session->spool) ||
            (state != KYMO_SPOOL_RECORDING && state != KYMO_SPOOL_LISTENING))
            return -EPIPE;
        kymo_futex_wait(&member->switches_answered, answered, LIFE_CHECK_MS);
    }
    return -member->switches_error;
}

static int send_wish(void)
{

    const KymoSession *session = kymo_session_get();
    if (session == NULL)
        return kymo_get_switches() ? kymo_perf_test("task-clock:u") : 0;
    int result = ask_recorder(session);
    kymo_plan_tell(&session->spool->perf);
    kymo_session_put();
    return result;
}

void kymo_switches_send_wish(void)
{
    if (atomic_load(&has_wish))
        send_wish();
}

int kymo_set_switches(bool on)
{
    int saved_errno = errno;
    kymo_initialise();
    atomic_store(&wish, on);
    atomic_store(&has_wish, true);
    int result = send_wish();
    errno = saved_errno;
    return result;
}

bool kymo_get_switches(void)
{
    return atomic_load(&wish);
}
