#include "sdk/probe/facts.h"

#include "sdk/probe/lifecycle.h"
#include "sdk/probe/system.h"

#include <link.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { FIXED_BYTES = 8 + sizeof(KymoFactNumbers) + KYMO_FACT_FIELDS };

typedef struct Setting {
    struct Setting *next;
    KymoFact fact;
    char strings[];
} Setting;

static pthread_mutex_t settings_lock = PTHREAD_MUTEX_INITIALIZER;
static Setting *settings;
static bool was_forked;

bool kymo_fact_write(const KymoSlot *slot, const KymoFact *fact)
{
    char *body = (char *)(slot->words + 1), *next = body + sizeof fact->numbers;
    size_t left = slot->room * 8 - FIXED_BYTES;
    bool whole = true;
    kymo_copy(body, fact->numbers, sizeof fact->numbers);
    for (int i = 0; i < KYMO_FACT_FIELDS; i++) {
        char *start = next;
        next = kymo_copy_string(start, fact->strings[i], left);
        left -= next - start - 1;
        whole &= fact->strings[i] == NULL || fact->strings[i][next - start - 1] == '\0';
    }
    slot->words[0] = kymo_first_word(next - body, fact->type << KYMO_TYPE_BITS_ | KYMO_RECORD_FACT);
    kymo_thread_publish(slot, 1 + (next - body + 7) / 8);
    return whole;
}

void kymo_fact_send(const KymoFact *fact)
{
    size_t size = 0;
    for (int i = 0; i < KYMO_FACT_FIELDS; i++)
        size += kymo_fit_string(fact->strings[i], KYMO_MAX_TEXT - size);
    uint32_t before;
    KymoSlot slot;
    if (!kymo_thread_become_busy(&before))
        return;
    size_t wanted = (FIXED_BYTES + size + 7) / 8;
    size_t least = (FIXED_BYTES + 7) / 8;
    if (fact->type == KYMO_FACT_MODULE || fact->type == KYMO_FACT_SYSTEM_THREAD_NAME
            ? kymo_thread_reserve_slowly(&slot, least, wanted, KYMO_UNASKED)
            : kymo_thread_reserve(&slot, least, wanted, KYMO_UNTIMED)) {
        slot.room = slot.room < wanted ? slot.room : wanted;
        if (!kymo_fact_write(&slot, fact))
            kymo_count_loss(KYMO_LOSS_TEXT_CUT);
    }
    kymo_set_state_(before);
}

static int send_module(struct dl_phdr_info *module, size_t size, void *data)
{
    bool *is_program = data;
    char path[PATH_MAX];
    if (realpath(*is_program ? "/proc/self/exe" : module->dlpi_name, path) != NULL)
        kymo_fact_send(&(KymoFact){KYMO_FACT_MODULE, {*is_program}, {path}});
    *is_program = false;
    return 0;
}

void kymo_facts_send_modules(void)
{
    /* A thread that the fork left behind may have held the loader's lock. */
    bool is_program = true;
    if (!was_forked)
        dl_iterate_phdr(send_module, &is_program);
}

void kymo_facts_send_environment(void)
{
    pthread_mutex_lock(&settings_lock);
    for (const Setting *setting = settings; setting != NULL; setting = setting->next)
        kymo_fact_send(&setting->fact);
    pthread_mutex_unlock(&settings_lock);
}

void kymo_facts_reset_lock(void)
{
    settings_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    was_forked = true;
}

static void remember(const KymoFact *fact)
{
    size_t size = sizeof(Setting);
    for (int i = 0; i < KYMO_FACT_FIELDS; i++)
        size += strlen(fact->strings[i]) + 1;
    Setting *setting = malloc(size);
    if (setting == NULL)
        return;
    setting->fact = *fact;
    char *next = setting->strings;
    for (int i = 0; i < KYMO_FACT_FIELDS; i++) {
        setting->fact.strings[i] = next;
        next = stpcpy(next, fact->strings[i]) + 1;
    }

    pthread_mutex_lock(&settings_lock);
    Setting **place = &settings;
    while (*place != NULL && (strcmp((*place)->fact.strings[0], fact->strings[0]) != 0 ||
                              strcmp((*place)->fact.strings[1], fact->strings[1]) != 0))
        place = &(*place)->next;
    Setting *replaced = *place;
    setting->next = replaced ? replaced->next : NULL;
    *place = setting;
    pthread_mutex_unlock(&settings_lock);
    free(replaced);
}

void kymo_environment(const char *section, const char *key, const char *value)
{
    KymoFact fact = {.type = KYMO_FACT_ENVIRONMENT,
                     .strings = {section ? section : "", key ? key : "", value ? value : ""}};
    kymo_initialise();
    remember(&fact);
    kymo_fact_send(&fact);
}

void kymo_benchmark_sample(const char *benchmark, int pid, int64_t iterations, int64_t dur_ns)
{
    kymo_fact_send(&(KymoFact){KYMO_FACT_SAMPLE, {pid, iterations, dur_ns}, {benchmark}});
}

void kymo_benchmark_result(const char *benchmark, const char *failure, int64_t traced_iterations)
{
    kymo_fact_send(
        &(KymoFact){KYMO_FACT_RESULT,
                    {traced_iterations, failure != NULL ? KYMO_OUTCOME_FAILED : KYMO_OUTCOME_WELL},
                    {benchmark, failure}});
}
