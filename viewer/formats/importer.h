/* What an importer hands over. Things may come in any order and in any number: they are sorted
 * through scratch files, and written when the importer returns.
 *
 * Times are nanoseconds on any one clock, up to 2^62 either way. The earliest becomes the trace's
 * time 0. Texts may hold any bytes, and are copied. One thread makes all calls. */
#pragma once

#include "schema/writer.h"
#include "viewer/formats/json-value.h"

typedef struct KymoImporter KymoImporter;

typedef enum {
    KYMO_ARRAY_WHOLE,
    KYMO_ARRAY_CUT,     /* the file ends inside an element */
    KYMO_ARRAY_FOREIGN, /* no element is of the format */
} KymoArrayEnd;

/* A format is one of these in a file of its own, and a line in import.c. It sets either recognise
 * and read, or json_key and read_document. */
typedef struct {
    const char *name; /* such as "Chrome JSON" */
    gboolean (*recognise)(const char *head, gsize size);
    gboolean (*read)(KymoImporter *importer, KymoInput *input, GError **error);

    const char *json_key; /* a file is of this format if its outermost object has this array */
    /* Gets the outermost object. If the file ends early, the loss has been counted, and is_cut says
     * which values are not whole. */
    gboolean (*read_document)(KymoImporter *importer, const KymoJsonValue *root, GError **error);
    /* For an array that may be huge: reads it, from after its bracket. read_document then gets the
     * other members. */
    KymoArrayEnd (*read_array)(KymoImporter *importer, KymoJsonReader *reader);
} KymoImportFormat;

/* For errors: kymo_input_fail(kymo_importer_get_input(importer), error, ...). */
const KymoInput *kymo_importer_get_input(const KymoImporter *importer);

/* For the plain tables: environment, benchmarks, meta, and descriptors with a file or a colour. */
KymoWriter *kymo_importer_get_writer(KymoImporter *importer);

/* Counts what is left out, for the table losses. Users read "3 records were lost: REASON". */
void kymo_importer_skip(KymoImporter *importer, gint64 count, const char *reason);

#define KYMO_LONG_TEXT "the rest of a text that is longer than 64 KiB"

/* Adds a value to the environment under key. One with members gives "key.member", one with
 * elements "key[0]". If key is NULL, the members' own names are the keys. */
void kymo_importer_add_facts(KymoImporter *importer, const char *section, const char *key,
                             const KymoJsonValue *value);

/* The wall clock, in nanoseconds since 1970, at time 0 of the importer's clock. */
void kymo_importer_set_epoch(KymoImporter *importer, gint64 wall_ns);

/* Keeps the times as they are, and makes the trace last at least until end_ns. */
void kymo_importer_keep_times(KymoImporter *importer, gint64 end_ns);

/* Processes and threads. Each call adds one, whatever its number, and returns its handle, which is
 * not 0. One that gets no record is left out. name may be NULL. An id that does not fit an int,
 * such as KYMO_NO_ID, is replaced with a number that nothing else has. */
#define KYMO_NO_ID G_MININT64
guint32 kymo_importer_add_process(KymoImporter *importer, gint64 pid, const char *name);
guint32 kymo_importer_add_thread(KymoImporter *importer, guint32 process, gint64 tid,
                                 const char *name);

/* A handle for what the kernel saw of a thread, which takes its name and id as they are now. */
guint32 kymo_importer_add_layer(KymoImporter *importer, guint32 thread, KymoLayer layer);

/* A NULL name, or KYMO_NO_ID, leaves that as it is. */
void kymo_importer_rename_process(KymoImporter *importer, guint32 process, gint64 pid,
                                  const char *name);
void kymo_importer_rename_thread(KymoImporter *importer, guint32 thread, gint64 tid,
                                 const char *name);

/* What follows its name in brackets, such as "GPU 0". */
void kymo_importer_label_process(KymoImporter *importer, guint32 process, const char *label);

/* The descriptor of that kind, name and category, which may be "". It is quick enough to call for
 * each record. Past a limit, new names share one descriptor, and *is_shared is set if not NULL. */
guint32 kymo_importer_describe(KymoImporter *importer, KymoKind kind, const char *name,
                               const char *category, gboolean *is_shared);

typedef struct {
    const char *key; /* NULL for the label, which is a text */
    KymoValue value;
} KymoImportNote;

#define KYMO_NO_END G_MAXINT64

typedef struct {
    guint32 thread, descriptor;
    gint64 start_ns, end_ns; /* with KYMO_NO_END it is unfinished, and lasts as its parent does */
    gboolean unfinished;
    /* The depth + 1, or 0 if it is not known. Times alone nest blocks, the longer outside, and of
     * equal ones the first added; they cannot place a block of no length at another's edge. Give
     * the level for all of a thread's blocks or none, and add those that begin together in order.
     */
    guint32 level;
    gboolean encloses_earlier; /* it goes outside an equal block that was added before it */
    const KymoImportNote *notes;
    guint n_notes;
} KymoImportBlock;

/* One that partly overlaps another goes on an extra thread of the same name and tid. */
void kymo_importer_add_block(KymoImporter *importer, const KymoImportBlock *block);

/* Halves of a block, which are paired in order of time. Both are at start_ns, and may have notes.
 * An end needs no descriptor, and its name may be "". */
void kymo_importer_add_half(KymoImporter *importer, const KymoImportBlock *half, const char *name,
                            gboolean is_end);

/* An event or marker, whose value is a text or none; a counter's value; a frame's start; or one
 * end of a flow or span, whose value is its id. Points of one instant keep their order. */
void kymo_importer_add_point(KymoImporter *importer, guint32 thread, const KymoPoint *point);

/* The begin or end of a span, with notes. */
void kymo_importer_add_span_half(KymoImporter *importer, guint32 thread, const KymoPoint *point,
                                 const KymoImportNote *notes, guint n_notes);

/* A place on a flow that may branch: an arrow leads to each that arrives from the last one before
 * it that left. descriptors are a KYMO_KIND_FLOW_IN and a KYMO_KIND_FLOW_OUT; 0 where it does not
 * arrive, or does not leave. */
void kymo_importer_add_stop(KymoImporter *importer, guint32 thread, gint64 time_ns, gint64 id,
                            const guint32 descriptors[2]);

/* A flow's arrival, which is moved to the next block that begins on the thread. */
void kymo_importer_add_arrival(KymoImporter *importer, guint32 thread, const KymoPoint *point);
