/* Makes easy_profiler files, for the importer's test and as its fuzzer's seeds. */
#pragma once

#include <glib.h>

/* One for each layout. */
static const guint32 kymo_easy_versions[] = {0x01000000, 0x01020000, 0x01030000, 0x02000000,
                                             0x02010000};

/* Thread 7, "Main", has random nested blocks, which are added to expected as lines of
 * "name,depth,ts,dur" in the order that they began. Thread 8 has one of every other kind of record
 * that the version knows. A tick is a third of a nanosecond. expected may be NULL. */
GByteArray *kymo_easy_file_new(guint32 version, guint32 seed, guint n_blocks, GString *expected);
