#include "sdk/recorder/lasting-facts.h"

/* A later fact with the same key replaces it. NULL if it does not last. (transfer full) */
static char *key_of(const KymoParsedFact *fact)
{
    switch (fact->type) {
    case KYMO_FACT_ENVIRONMENT:
    case KYMO_FACT_MODULE:
        return g_strdup_printf("%d %zu %s%s", fact->type, strlen(fact->strings[0]),
                               fact->strings[0], fact->strings[1]);
    case KYMO_FACT_PAUSE:
        return g_strdup("pause");
    default:
        return NULL;
    }
}

static void fact_free(gpointer fact)
{
    kymo_fact_clear(fact);
    g_free(fact);
}

void kymo_keep_lasting_fact(KymoIntake *intake, KymoClient *client, const KymoParsedFact *fact)
{
    g_autofree char *key = key_of(fact);
    if (key == NULL)
        return;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&intake->lock);
    if (client->facts == NULL)
        client->facts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, fact_free);
    /* Threads are not read in order of time. A pause's end comes after its start. */
    const KymoParsedFact *known = g_hash_table_lookup(client->facts, key);
    if (fact->type == KYMO_FACT_PAUSE && known != NULL &&
        MAX(known->numbers[0], known->numbers[1]) > MAX(fact->numbers[0], fact->numbers[1]))
        return;

    KymoParsedFact *kept = g_memdup2(fact, sizeof *fact);
    const char *last = fact->strings[KYMO_FACT_FIELDS - 1];
    kept->copy = g_memdup2(fact->copy, last + strlen(last) + 1 - fact->copy);
    for (int i = 0; i < KYMO_FACT_FIELDS; i++)
        kept->strings[i] = kept->copy + (fact->strings[i] - fact->copy);
    g_hash_table_replace(client->facts, g_steal_pointer(&key), kept);
}

void kymo_replay_lasting_facts(KymoIntake *intake, const KymoClient *client)
{
    if (client->facts == NULL)
        return;
    GHashTableIter facts;
    g_hash_table_iter_init(&facts, client->facts);
    for (gpointer fact; g_hash_table_iter_next(&facts, NULL, &fact);)
        kymo_intake_add_fact(intake, client, fact);
}
