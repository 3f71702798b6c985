/* A parallel compressor. The output is a series of zstd frames, which `zstd -d` reads as one.
 *
 *     reader ──▶ queue ──▶ workers ──▶ writer, in the reader's order
 */
#pragma once

#include "settings.h"

#include <stdio.h>
#include <zstd.h>

typedef struct {
    size_t bytes_in, bytes_out;
    size_t n_unread; /* files */
} Outcome;

/* The calling thread is the reader. The caller checks output for write errors. */
Outcome compress_files(const Settings *settings, FILE *output);

/* One frame, from malloc(). */
char *compress_chunk(ZSTD_CCtx *context, int level, const char *bytes, size_t size,
                     size_t *frame_size);
