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
    kymo_copy_string(path, session->spool->output, PATH_MAX - 1);
    kymo_session_put();
    return true;
}
