/* Room kept back so that a recording can be finished when the disk or the file size limit is
 * reached: SQLite needs space to empty its log into the database. */
#pragma once

#include "schema/writer.h"

typedef struct {
    int fd; /* of a nameless file, which goes with this process */
} KymoReserve;

#define KYMO_RESERVE_NONE ((KymoReserve){-1})

void kymo_reserve_take(KymoReserve *reserve, const char *recording, KymoWriter *writer);

/* writer may be NULL. */
void kymo_reserve_release(KymoReserve *reserve, KymoWriter *writer);
