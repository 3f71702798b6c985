#define ZSTD_STATIC_LINKING_ONLY /* for the name of one parameter */
#include "schema/packing.h"

#include <string.h>

/* A plane at least this long gets a frame, and so an entropy table, of its own. */
enum { OWN_FRAME_BYTES = 2048, SIZE_PREFIX_BYTES = 4 };

enum { PLANE_LEAST_MATCH = 7, PLANE_HASH_BITS = 10, PLANE_STRIDE = 96 };

typedef enum { CONTENT_ROWS, CONTENT_PLANE } Content;

void kymo_packer_clear(KymoPacker *packer)
{
    ZSTD_freeCCtx(packer->zstd);
    g_free(packer->pending);
    g_clear_pointer(&packer->frames, g_byte_array_unref);
}

void kymo_packer_grow(KymoPacker *packer, gsize more)
{
    packer->capacity = 2 * (packer->n_pending + more);
    packer->pending = g_realloc(packer->pending, packer->capacity);
}

static void compress_pending(KymoPacker *packer, Content content)
{
    if (packer->zstd == NULL) {
        packer->zstd = ZSTD_createCCtx();
        ZSTD_CCtx_setParameter(packer->zstd, ZSTD_c_compressionLevel, 1);
        ZSTD_CCtx_setParameter(packer->zstd, ZSTD_c_checksumFlag, 1);
        ZSTD_CCtx_setParameter(packer->zstd, ZSTD_c_literalCompressionMode, ZSTD_ps_enable);
    }
    if (packer->frames == NULL)
        packer->frames = g_byte_array_set_size(g_byte_array_new(), SIZE_PREFIX_BYTES);
    if (packer->n_pending == 0)
        return;

    /* A plane is either mostly long repeats or noise that only Huffman coding shrinks. Looking for
     * a match at every byte of noise would double the time for nothing. */
    gboolean is_plane = content == CONTENT_PLANE;
    ZSTD_CCtx_setParameter(packer->zstd, ZSTD_c_minMatch, is_plane ? PLANE_LEAST_MATCH : 0);
    ZSTD_CCtx_setParameter(packer->zstd, ZSTD_c_hashLog, is_plane ? PLANE_HASH_BITS : 0);
    ZSTD_CCtx_setParameter(packer->zstd, ZSTD_c_targetLength, is_plane ? PLANE_STRIDE : 0);
    gsize start = packer->frames->len, bound = ZSTD_compressBound(packer->n_pending);
    g_byte_array_set_size(packer->frames, start + bound);
    gsize size = ZSTD_compress2(packer->zstd, packer->frames->data + start, bound, packer->pending,
                                packer->n_pending);
    if (ZSTD_isError(size))
        g_error("zstd: %s", ZSTD_getErrorName(size)); /* with room for the bound: no memory */
    g_byte_array_set_size(packer->frames, start + size);
    packer->n_unpacked += packer->n_pending;
    packer->n_pending = 0;
}

GBytes *kymo_pack_finish(KymoPacker *packer)
{
    compress_pending(packer, CONTENT_ROWS);
    guint32 size = GUINT32_TO_LE(packer->n_unpacked);
    memcpy(packer->frames->data, &size, SIZE_PREFIX_BYTES);
    GBytes *blob = g_bytes_new(packer->frames->data, packer->frames->len);
    g_byte_array_set_size(packer->frames, SIZE_PREFIX_BYTES);
    packer->n_unpacked = 0;
    return blob;
}

static guint8 *append(KymoPacker *packer, gsize size)
{
    if (G_UNLIKELY(packer->n_pending + size > packer->capacity))
        kymo_packer_grow(packer, size);
    packer->n_pending += size;
    return packer->pending + packer->n_pending - size;
}

/* Byte-swapped, since the low bytes of most real numbers that people count are zero. */
void kymo_pack_real(KymoPacker *packer, double value)
{
    guint64 bits;
    memcpy(&bits, &value, sizeof bits);
    kymo_pack_number(packer, GUINT64_SWAP_LE_BE(bits));
}

double kymo_unpack_real(KymoUnpacker *unpacker)
{
    guint64 bits = kymo_unpack_number(unpacker);
    bits = GUINT64_SWAP_LE_BE(bits);
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

void kymo_pack_string(KymoPacker *packer, const char *text)
{
    gsize size = strlen(text) + 1;
    memcpy(append(packer, size), text, size);
}

const char *kymo_unpack_string(KymoUnpacker *unpacker)
{
    const char *text = (const char *)unpacker->next, *stop = NULL;
    if (text != NULL)
        g_utf8_validate_len(text, unpacker->end - unpacker->next, &stop);
    if (stop == NULL || stop == (const char *)unpacker->end || *stop != '\0') {
        unpacker->failed = TRUE;
        return "";
    }
    unpacker->next = (const guint8 *)stop + 1;
    return text;
}

const guint8 *kymo_unpack_bytes(KymoUnpacker *unpacker, gsize size)
{
    if (size > (gsize)(unpacker->end - unpacker->next)) {
        unpacker->failed = TRUE;
        return NULL;
    }
    unpacker->next += size;
    return unpacker->next - size;
}

guint8 *kymo_pack_begin_plane(KymoPacker *packer, gsize size)
{
    if (packer->n_pending >= OWN_FRAME_BYTES)
        compress_pending(packer, CONTENT_ROWS);
    return append(packer, size);
}

void kymo_pack_end_plane(KymoPacker *packer)
{
    if (packer->n_pending >= OWN_FRAME_BYTES)
        compress_pending(packer, CONTENT_PLANE);
}

void kymo_unpacker_init(KymoUnpacker *unpacker, ZSTD_DCtx *zstd, const void *blob, gsize size)
{
    *unpacker = (KymoUnpacker){.failed = TRUE};
    guint32 expected;
    if (size <= SIZE_PREFIX_BYTES)
        return;
    memcpy(&expected, blob, SIZE_PREFIX_BYTES);
    expected = GUINT32_FROM_LE(expected);
    if (expected == 0 || expected > KYMO_MAX_UNPACKED_BYTES)
        return;
    unpacker->bytes = g_malloc(expected);
    if (ZSTD_decompressDCtx(zstd, unpacker->bytes, expected, (const char *)blob + SIZE_PREFIX_BYTES,
                            size - SIZE_PREFIX_BYTES) != expected)
        return;
    unpacker->next = unpacker->bytes;
    unpacker->end = unpacker->bytes + expected;
    unpacker->failed = FALSE;
}

void kymo_unpacker_clear(KymoUnpacker *unpacker)
{
    g_clear_pointer(&unpacker->bytes, g_free);
}
