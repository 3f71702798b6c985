/* Keeps a recording to a size by dropping its oldest pages. */
#pragma once

#include "schema/writer.h"

/* Blocks that are still open where the rest begins stay, with their labels and arguments. */
void kymo_writer_keep_newest(KymoWriter *writer, gint64 most_bytes);
