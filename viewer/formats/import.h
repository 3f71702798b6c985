/* Files of other formats, recognised by content, as traces. The work is done in files that have no
 * name, so nothing is left if it fails, is cancelled or is killed.
 *
 * progress may be NULL. It is called by one thread at a time, but not always the caller's. */
#pragma once

#include "schema/trace.h"
#include "viewer/formats/importer.h"

/* Readies a name that the user gave for kymo_trace_open(): waits for a trace that is on its way, or
 * imports a file of another format, which from then on opens as a trace in this process. */
gboolean kymo_prepare_trace(const char *path, KymoProgress progress, gpointer data, GError **error);

/* Fails if the file is neither a trace nor starts like one that can be imported. It is quick. */
gboolean kymo_check_openable(const char *path, GError **error);

/* Writes the import of path as the trace output. Afterwards path opens as that trace too. */
gboolean kymo_import(const char *path, const char *output, KymoProgress progress, gpointer data,
                     GError **error);

/* Writes as the trace output what fill hands over. Its importer has no input. */
typedef gboolean (*KymoImportFiller)(KymoImporter *importer, gpointer data, GError **error);
gboolean kymo_import_from(KymoImportFiller fill, gpointer data, const char *output, GError **error);
