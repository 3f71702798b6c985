/* What the fuzz targets share. Their inputs are made of pieces: a 16-bit size, then the bytes. */
#pragma once

#include "schema/trace.h"

#include <stdint.h>
#include <string.h>

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

typedef struct {
    const guint8 *bytes;
    gsize size;
} KymoPiece;

/* Takes up to size bytes from the front. */
static inline KymoPiece kymo_piece_take(KymoPiece *input, gsize size)
{
    KymoPiece front = {input->bytes, MIN(size, input->size)};
    *input = (KymoPiece){input->bytes + front.size, input->size - front.size};
    return front;
}

/* Leaves the rest of value alone if the input is short. */
static inline void kymo_piece_read(KymoPiece *input, void *value, gsize size)
{
    KymoPiece front = kymo_piece_take(input, size);
    memcpy(value, front.bytes, front.size);
}

static inline KymoPiece kymo_piece_next(KymoPiece *input)
{
    guint16 size = 0;
    kymo_piece_read(input, &size, sizeof size);
    return kymo_piece_take(input, size);
}

static inline void kymo_piece_append(GByteArray *input, const void *bytes, guint16 size)
{
    g_byte_array_append(input, (const guint8 *)&size, sizeof size);
    g_byte_array_append(input, bytes, size);
}

/* Uses every cursor and query. FALSE if any of them failed. */
gboolean kymo_fuzz_read_everything(KymoTrace *trace, GError **error);
