/* The two recordings that are merged into a stored trace. Nothing in them is of a real machine. */
#pragma once

#include "schema/writer.h"

/* Each is a KymoTraceFiller. */

/* A program with every kind of record, page and summary. */
gboolean kymo_write_program(KymoWriter *writer, gpointer unused, GError **error);

/* A flight recording that has lost its oldest pages, and was recovered half way. */
gboolean kymo_write_helper(KymoWriter *writer, gpointer unused, GError **error);
