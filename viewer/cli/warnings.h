/* What a command says before its results when a trace is not the whole truth. */
#pragma once

#include "schema/trace.h"
#include "viewer/cli/output.h"

/* Prints the trace's warnings: above a table, or on stderr when stdout is for a machine. */
gboolean kymo_print_warnings(KymoTrace *trace, KymoFormat format, GError **error);
