/* Fixed workloads, whose CPU times tell how fast each part of the machine is just now. Changing one
 * makes old and new traces drift apart: give it a new name then. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    /* These touch no memory, so they can run between samples. */
    KYMO_REFERENCE_CLOCK,      /* one chain of dependent arithmetic */
    KYMO_REFERENCE_CORE,       /* keeps a core full, and so feels a busy sibling thread too */
    KYMO_REFERENCE_MULTIPLIER, /* of which a core has one, to share with that sibling */
    KYMO_REFERENCE_WIDTH,      /* takes every slot of the core, half of which go to that sibling */
    KYMO_N_QUICK_REFERENCES,
    /* These run between processes. */
    KYMO_REFERENCE_CACHE = KYMO_N_QUICK_REFERENCES,
    KYMO_REFERENCE_LATENCY,
    KYMO_REFERENCE_BANDWIDTH,
    KYMO_REFERENCE_PAGES,   /* the kernel hands out memory */
    KYMO_REFERENCE_SCATTER, /* bandwidth again, on those pages as they come */
    KYMO_REFERENCE_CROWD,   /* not a time: 1000, and 1000 more for each thread that a CPU runs */
    KYMO_N_REFERENCES,
    /* These run in each cold round, and stand in for latency and bandwidth there. */
    KYMO_REFERENCE_COLD_LATENCY = KYMO_N_REFERENCES,
    KYMO_REFERENCE_COLD_BANDWIDTH,
    KYMO_N_ALL_REFERENCES,
} KymoReference;

/* As they are stored. */
#define KYMO_REFERENCE_NAMES                                                              \
    {                                                                                     \
        "clock", "core", "multiplier", "width", "cache", "latency", "bandwidth", "pages", \
            "scatter", "crowd", "cold latency", "cold bandwidth"                          \
    }

/* Stored beside them: the memory that the benchmark holds, and how much of it could not be put in
 * order. With more than a little of that, it matters where in the machine those pages lie. */
#define KYMO_FOOTPRINT_NAME "kilobytes"
#define KYMO_SCATTERED_NAME "scattered kilobytes"
enum { KYMO_LITTLE_KILOBYTES = 4 << 10 };

/* A page for each of its page faults from its warm-up to its last sample. */
#define KYMO_FRESH_NAME "fresh kilobytes"

/* And the mean time of each of the last batches of its cold rounds, named by its iterations. */
#define KYMO_COLD_BATCH_PREFIX "cold batch "
enum { KYMO_N_COLD_BATCHES = 4 };

/* Whether one side has so much more of its memory in order that this alone could make it faster. */
static inline bool kymo_is_better_placed(double ordered_kilobytes, double others_kilobytes)
{
    double lead = ordered_kilobytes - others_kilobytes;
    return lead > KYMO_LITTLE_KILOBYTES && lead > ordered_kilobytes / 4;
}

/* Adds each one's time to its sum. */
void kymo_references_add_quick(int64_t sums_ns[KYMO_N_ALL_REFERENCES]);

/* The same for the cold ones. stretch is from kymo_pages_map_stretch(), and in no cache. */
void kymo_references_add_cold(const void *stretch, int64_t sums_ns[KYMO_N_ALL_REFERENCES]);

/* Times, on that CPU, those that run between processes. False if there is no memory for them. */
bool kymo_references_time_others(int cpu, int64_t times_ns[KYMO_N_REFERENCES]);

/* The block that KYMO_UNMEASURED is in a traced pass. */
#define KYMO_UNMEASURED_NAME "not measured"
