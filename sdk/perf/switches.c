/* The program's side of tracing context switches. The recorder does the tracing. */
#include "sdk/perf/switches.h"

#include "sdk/perf/events.h"
#include "sdk/probe/lifecycle.h"

enum { LIFE_CHECK_MS = 100 };

static _Atomic KymoSwitchRequest wish;

static int ask_recorder(const KymoSession *session)
{
    KymoMember *member = session->member;
    atomic_store(&member->switch_request, atomic_load(&wish));
    kymo_ring(session->spool);
    for (uint32_t asked;
         (asked = atomic_load(&member->switch_request)) != KYMO_SWITCHES_ANSWERED;) {
        if (atomic_load(&session->spool->state) == KYMO_SPOOL_LISTENING)
            return 0; /* the next trace finds the request */
        if (kymo_recorder_died(session->spool) ||
            atomic_load(&session->spool->state) != KYMO_SPOOL_RECORDING)
            return -EPIPE;
        kymo_futex_wait(&member->switch_request, asked, LIFE_CHECK_MS);
    }
    return -member->switch_error;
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
    if (atomic_load(&wish) != KYMO_SWITCHES_ANSWERED)
        send_wish();
}

int kymo_set_switches(bool on)
{
    int saved_errno = errno;
    kymo_initialise();
    atomic_store(&wish, on ? KYMO_SWITCHES_ON : KYMO_SWITCHES_OFF);
    int result = send_wish();
    errno = saved_errno;
    return result;
}

bool kymo_get_switches(void)
{
    return atomic_load(&wish) == KYMO_SWITCHES_ON;
}
