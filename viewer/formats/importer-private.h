/* What the parts of an import share: importer.c gathers, import-halves.c pairs, and import-write.c
 * nests and writes. */
#pragma once

#include "schema/index-map.h"
#include "viewer/formats/importer.h"
#include "viewer/formats/sorter.h"

typedef enum {
    KYMO_ITEM_BLOCK,
    KYMO_ITEM_BEGIN,
    KYMO_ITEM_END,
    KYMO_ITEM_POINTS, /* each of its notes is a point */
    KYMO_ITEM_ARRIVAL,
} KymoItemType;

/* A record's data. Notes follow it, as kymo_item_next_note() reads them. */
typedef struct {
    gint64 length_ns; /* or KYMO_NO_END */
    guint32 descriptor;
    union {
        guint32 level;
        guint32 name_hash; /* of a half; 0 if it has no name */
    };
    guint8 type, unfinished;
} __attribute__((packed)) KymoItem;

/* Reads the note at *offset, which starts at 0, and moves past it. FALSE after the last. */
gboolean kymo_item_next_note(const KymoRecord *record, gsize *offset, KymoArg *note);

/* Where a block goes among the records of its instant. */
gint64 kymo_item_rank(const KymoItem *block);

typedef struct {
    gint64 id; /* a pid or tid */
    char *name, *label;
    guint32 process;          /* of a thread */
    KymoLayer layer;          /* of a thread */
    gboolean has_whole_block; /* of a thread */
    guint32 stored;           /* of a process: its id in the trace, once it is there */
} KymoImportOwner;

/* The records in one stretch of 2^56 ns. A trace holds two neighbouring ones at most. */
enum { KYMO_ERA_BITS = 56, KYMO_N_ERAS = 256 };
typedef struct {
    gint64 count, start_ns, end_ns;
} KymoEra;

struct KymoImporter {
    const KymoInput *input;
    KymoWriter *writer;
    GArray *processes, *threads; /* KymoImportOwner, from 1 */
    GHashTable *skipped;         /* counts by reason */
    KymoSorter *records, *halves;
    gint64 n_records, n_halves;
    KymoEra eras[KYMO_N_ERAS];
    gboolean has_epoch, keeps_times;
    gint64 epoch_ns, least_end_ns;

    GHashTable *names;
    gsize block_name_bytes, other_name_bytes;
    GByteArray *notes;     /* of the record that is being added */
    KymoIndexMap balances; /* by thread and name: KYMO_BALANCED + ends - begins */
    KymoRecord *open_span; /* the last record, if that was a span's begin */
    KymoPoint span_begin;

    KymoProgress progress;
    gpointer progress_data;
    gint64 n_steps, n_steps_done;
};

KymoImporter *kymo_importer_new(const KymoInput *input, KymoWriter *writer);
void kymo_importer_free(KymoImporter *importer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KymoImporter, kymo_importer_free)

enum { KYMO_BALANCED = 1 << 30 };

static inline guint64 kymo_balance_key(guint32 thread, guint32 name_hash)
{
    return (guint64)thread << 32 | name_hash;
}

/* Counts a record as done. FALSE if the import has been cancelled. */
gboolean kymo_importer_step(KymoImporter *importer, GError **error);

/* Turns the halves into blocks. */
gboolean kymo_importer_pair_halves(KymoImporter *importer, GError **error);

/* Writes everything, and finishes the trace. */
gboolean kymo_importer_write(KymoImporter *importer, KymoProgress progress, gpointer data,
                             GError **error);
