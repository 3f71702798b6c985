/* Which events a recording counts, and what it has to do without. The plan lies in the spool. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { KYMO_MAX_COUNTED = 16, KYMO_EVENT_NAME_BYTES = 40, KYMO_NOTICE_BYTES = 1536 };

/* Past the events come a count that no event gives, and the two layers. */
enum {
    KYMO_OFF_CPU_COUNT = KYMO_MAX_COUNTED,
    KYMO_COUNT_SLOTS,
    KYMO_PLANNED_SWITCHES = KYMO_OFF_CPU_COUNT,
    KYMO_PLANNED_SAMPLES,
    KYMO_PLANNED_ITEMS,
};

typedef struct {
    char events[KYMO_MAX_COUNTED][KYMO_EVENT_NAME_BYTES]; /* "" after the last */
    /* Why perf events do not give an item, or 0. Whoever finds that out first tells the user.
     * Without switches, blocks get KYMO_OFF_CPU_COUNT. */
    _Atomic int32_t errors[KYMO_PLANNED_ITEMS];
    _Atomic uint32_t untold; /* a bit for each item */
    _Atomic uint32_t has_layers;
} KymoPerfPlan;

/* Fills in a zeroed plan's events from "a,b,c". On failure, *bad is where in the list it failed:
 * -E2BIG, or as for kymo_event_parse(). */
int kymo_plan_parse(KymoPerfPlan *plan, const char *list, const char **bad);

/* The rest is safe in a signal handler, and with a plan that a stray pointer has hit. */

/* False past the last event. */
bool kymo_plan_get_event(const KymoPerfPlan *plan, int index, char name[KYMO_EVENT_NAME_BYTES]);

/* Notes that perf events do not give an item, unless that is known. */
void kymo_plan_fail(KymoPerfPlan *plan, int item, int error);

/* One line on the failures among items, which has a bit for each. False if there is none. */
bool kymo_plan_describe(const KymoPerfPlan *plan, uint32_t items, char line[KYMO_NOTICE_BYTES]);

/* Says on stderr what nobody has said yet. */
void kymo_plan_tell(KymoPerfPlan *plan);
