#include "sdk/recorder/switch-requests.h"

#include "sdk/perf/events.h"

static int grant(const KymoClient *client, KymoProfiler *profiler, KymoSwitchboard *board)
{
    if (!atomic_load(&client->member->wants_switches)) {
        if (profiler != NULL)
            kymo_profiler_stop_switches(profiler);
        return 0;
    }
    if (profiler == NULL)
        return kymo_perf_test("task-clock:u");
    /* A pid of another namespace means nothing here. */
    int result =
        kymo_profiler_follow(profiler, KYMO_LAYER_SWITCHES, client->is_watched ? client->pid : -1);
    if (result != 0)
        kymo_switchboard_watch_blocks(board);
    return result;
}

void kymo_answer_switch_requests(KymoClients *clients, KymoProfiler *profiler,
                                 KymoSwitchboard *board)
{
    const GPtrArray *all = kymo_clients_get_all(clients);
    for (guint i = 0; i < all->len; i++) {
        const KymoClient *client = all->pdata[i];
        KymoMember *member = client->member;
        uint32_t asked = atomic_load(&member->switches_asked);
        if (asked == atomic_load(&member->switches_answered) || client->state != KYMO_CLIENT_LIVE)
            continue;
        member->switches_error = -grant(client, profiler, board);
        atomic_store(&member->switches_answered, asked);
        kymo_futex_wake(&member->switches_answered);
    }
}

void kymo_follow_wishes(KymoClients *clients, KymoProfiler *profiler, KymoSwitchboard *board)
{
    const GPtrArray *all = kymo_clients_get_all(clients);
    for (guint i = 0; i < all->len; i++) {
        const KymoClient *client = all->pdata[i];
        if (client->state == KYMO_CLIENT_LIVE && atomic_load(&client->member->wants_switches))
            grant(client, profiler, board);
    }
}
