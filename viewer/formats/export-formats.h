/* What export.c asks of each format. */
#pragma once

#include "viewer/formats/extract.h"

/* Append to text, and call kymo_outlet_drain() after each piece. */
typedef struct {
    GString *text;
    const char *name;
    gpointer file;
} KymoOutlet;

void kymo_outlet_drain(KymoOutlet *outlet, GError **error);

gboolean kymo_export_chrome(const KymoExtract *extract, KymoOutlet *outlet, GError **error);
gboolean kymo_export_perfetto(const KymoExtract *extract, KymoOutlet *outlet, GError **error);
gboolean kymo_export_folded(const KymoExtract *extract, KymoOutlet *outlet, GError **error);

/* path is an empty file. */
gboolean kymo_export_sqlite(const KymoExtract *extract, const char *path, GError **error);

gboolean kymo_export_trace(const KymoExtract *extract, const char *output, GError **error);
