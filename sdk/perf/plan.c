#include "sdk/perf/plan.h"

#include "sdk/perf/events.h"
#include "sdk/probe/system.h"

#include <string.h>

int kymo_plan_parse(KymoPerfPlan *plan, const char *list, const char **bad)
{
    int count = 0;
    for (const char *next = list; next != NULL;
         next = strchr(next, ',') ? strchr(next, ',') + 1 : NULL) {
        char name[KYMO_EVENT_NAME_BYTES] = "";
        KymoEvent event;
        *bad = next += strspn(next, " ");
        size_t length = strcspn(next, ",");
        memcpy(name, next, length < sizeof name ? length : sizeof name - 1);
        int result = kymo_event_parse(name, &event), index = 0;
        while (index < count && strcmp(plan->events[index], name) != 0)
            index++;
        if (result != 0 || index == KYMO_MAX_COUNTED)
            return result ? result : -E2BIG;
        memcpy(plan->events[index], name, sizeof name);
        count += index == count;
    }
    return 0;
}

bool kymo_plan_get_event(const KymoPerfPlan *plan, int index, char name[KYMO_EVENT_NAME_BYTES])
{
    if (index >= KYMO_MAX_COUNTED)
        return false;
    kymo_copy(name, plan->events[index], KYMO_EVENT_NAME_BYTES);
    name[KYMO_EVENT_NAME_BYTES - 1] = '\0';
    return *name != '\0';
}

void kymo_plan_fail(KymoPerfPlan *plan, int item, int error)
{
    if (atomic_compare_exchange_strong(&plan->errors[item], &(int32_t){0}, error))
        atomic_fetch_or(&plan->untold, 1U << item);
}

static void append(char *line, const char *joint, const char *text)
{
    const char *parts[] = {*line ? joint : "", text};
    for (int i = 0; i < 2; i++)
        kymo_copy_string(line + strlen(line), parts[i], KYMO_NOTICE_BYTES - 1 - strlen(line));
}

static void append_list(char *line, const char *heading, const char *list)
{
    if (*list == '\0')
        return;
    append(line, "; ", heading);
    append(line, ": ", list);
}

bool kymo_plan_describe(const KymoPerfPlan *plan, uint32_t items, char line[KYMO_NOTICE_BYTES])
{
    char absent[KYMO_NOTICE_BYTES] = "", replaced[KYMO_NOTICE_BYTES] = "";
    char reasons[KYMO_NOTICE_BYTES] = "";
    for (int item = 0; item < KYMO_PLANNED_ITEMS; item++) {
        int error = items >> item & 1 ? atomic_load(&plan->errors[item]) : 0;
        char name[KYMO_EVENT_NAME_BYTES];
        KymoEvent event;
        if (error == 0)
            continue;
        if (item == KYMO_PLANNED_SWITCHES) {
            append(absent, ", ", "context switches");
            append(replaced, ", ", "each block's time off the CPU");
        } else if (item == KYMO_PLANNED_SAMPLES) {
            append(absent, ", ", "samples");
        } else if (kymo_plan_get_event(plan, item, name) && kymo_event_parse(name, &event) == 0) {
            append(kymo_event_has_stand_in(event) ? replaced : absent, ", ", name);
        }
        if (strstr(reasons, kymo_perf_explain(error)) == NULL)
            append(reasons, "; ", kymo_perf_explain(error));
    }
    *line = '\0';
    append_list(line, "not recorded", absent);
    append_list(line, "taken from getrusage and the thread's CPU clock", replaced);
    append(line, "; ", reasons);
    return *reasons != '\0';
}

void kymo_plan_tell(KymoPerfPlan *plan)
{
    uint32_t items = atomic_exchange(&plan->untold, 0);
    char line[KYMO_NOTICE_BYTES];
    if (items != 0 && kymo_plan_describe(plan, items, line))
        KYMO_SAY(line);
}
