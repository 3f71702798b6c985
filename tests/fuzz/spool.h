/* An input of the spool's fuzzer: this header, then a piece for each large and each small chunk. */
#pragma once

#include "sdk/probe/spool.h"

enum { KYMO_FUZZ_LARGE_CHUNKS = 2, KYMO_FUZZ_SMALL_CHUNKS = 16 };

typedef struct {
    int64_t heartbeat_ns; /* the trace starts at 0 on the monotonic clock */
    uint32_t newest_descriptor;
    uint8_t has_waited;
    uint8_t first_share; /* if not 0, a recorder took this many 256ths of each chunk, then died */
    uint8_t unused[2];
} KymoFuzzHeader;
