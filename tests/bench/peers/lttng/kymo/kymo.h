/* KYMO_BLOCK as a pair of LTTng-UST tracepoints. LTTng includes this file several times. */
#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER bench
#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "kymo/kymo.h"

#if !defined KYMO_BLOCK || defined LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ
#include <lttng/tracepoint.h>

LTTNG_UST_TRACEPOINT_EVENT(bench, begin, LTTNG_UST_TP_ARGS(int, site),
                           LTTNG_UST_TP_FIELDS(lttng_ust_field_integer(int, site, site)))
LTTNG_UST_TRACEPOINT_EVENT(bench, end, LTTNG_UST_TP_ARGS(), LTTNG_UST_TP_FIELDS())
#endif

#ifndef KYMO_BLOCK
static inline void end_block(const int *site)
{
    lttng_ust_tracepoint(bench, end);
}

#define KYMO_BLOCK(name)                                              \
    const int site __attribute__((cleanup(end_block))) = __COUNTER__; \
    lttng_ust_tracepoint(bench, begin, site)
#endif

#include <lttng/tracepoint-event.h>
