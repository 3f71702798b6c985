/* Hands the items of an easy_profiler file to the importer. Those that make no sense are counted.
 */
#pragma once

#include "viewer/formats/importer.h"

/* What is left of an item's bytes. */
typedef struct {
    const guint8 *bytes;
    gsize size;
} KymoEasyItem;

/* Takes a little-endian number of up to 8 bytes from the front. Missing bytes count as zeros. */
static inline guint64 kymo_easy_item_take(KymoEasyItem *item, gsize size)
{
    guint64 number = 0;
    size = MIN(size, item->size);
    for (gsize i = 0; i < size; i++)
        number |= (guint64)item->bytes[i] << 8 * i;
    *item = (KymoEasyItem){item->bytes + size, item->size - size};
    return number;
}

typedef struct KymoEasyRecords KymoEasyRecords;

/* frequency is in ticks a second, or 0 if times are nanoseconds. */
KymoEasyRecords *kymo_easy_records_new(KymoImporter *importer, gint64 pid, gint64 frequency);
void kymo_easy_records_free(KymoEasyRecords *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KymoEasyRecords, kymo_easy_records_free)

/* The next descriptor. FALSE if there are too many. */
gboolean kymo_easy_records_describe(KymoEasyRecords *self, KymoEasyItem item);

/* The thread that the items below belong to. */
void kymo_easy_records_begin_thread(KymoEasyRecords *self, gint64 tid, KymoEasyItem name);

void kymo_easy_records_add_switch(KymoEasyRecords *self, KymoEasyItem item, gsize tid_bytes);

/* A block, an event or a value. */
void kymo_easy_records_add(KymoEasyRecords *self, KymoEasyItem item);

void kymo_easy_records_add_bookmark(KymoEasyRecords *self, KymoEasyItem item);
