/* Sorts any number of records in a fixed amount of memory, through a scratch file. */
#pragma once

#include <glib.h>

/* Records are sorted by track, time_ns, rank and order. Tracks are small numbers. */
typedef struct {
    guint32 track;
    guint32 size; /* of the record's data, which follows it */
    gint64 time_ns, rank, order;
} KymoRecord;

static inline const void *kymo_record_data(const KymoRecord *record)
{
    return record + 1;
}

typedef struct KymoSorter KymoSorter;

KymoSorter *kymo_sorter_new(void);
void kymo_sorter_free(KymoSorter *sorter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KymoSorter, kymo_sorter_free)

/* From now on another thread sorts and writes, which pays only if a core is free. */
void kymo_sorter_use_thread(KymoSorter *sorter);

/* Copies record, and returns room for its data. Both may be changed until the next is added. */
KymoRecord *kymo_sorter_add(KymoSorter *sorter, const KymoRecord *record);

/* The records in order, each lasting until the next call; NULL after the last or after a failure.
 * Nothing may be added once this has been called. */
const KymoRecord *kymo_sorter_next(KymoSorter *sorter);

/* FALSE if the scratch file has failed. */
gboolean kymo_sorter_check(KymoSorter *sorter, GError **error);
