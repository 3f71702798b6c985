#define ZSTD_STATIC_LINKING_ONLY /* for the name of one parameter */
#include "schema/packing.h"

#include <string.h>

/* A plane at least this long gets a frame, and so an entropy table, of its own. */
enum { OWN_FRAME_BYTES = 2048, SIZE_PREFIX_BYTES = 4, LEAST_HUFFMAN_BYTES = 128 };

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
    /* A tiny frame's Huffman table saves a few bytes, and takes longer than all the rest. */
    ZSTD_CCtx_setParameter(packer->zstd, ZSTD_c_literalCompressionMode,
                           packer->n_pending < LEAST_HUFFMAN_BYTES ? ZSTD_ps_disable
                                                                   : ZSTD_ps_enable);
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

/* Goes a word at a time, to the first byte that is zero or not ASCII, or to the last few. */
static const guint8 *skip_ascii(const guint8 *next, const guint8 *end)
{
    const guint64 ones = G_MAXUINT64 / 0xff;
    for (guint64 word; (gsize)(end - next) >= sizeof word; next += sizeof word) {
        memcpy(&word, next, sizeof word);
        word = GUINT64_FROM_LE(word);
        guint64 stops = ((word - ones) | word) & ones << 7;
        if (stops != 0)
            return next + __builtin_ctzll(stops) / 8;
    }
    return next;
}

const char *kymo_unpack_string(KymoUnpacker *unpacker)
{
    const char *text = (const char *)unpacker->next;
    const char *stop = (const char *)skip_ascii(unpacker->next, unpacker->end);
    if (stop != (const char *)unpacker->end && *stop != '\0')
        g_utf8_validate_len(stop, (const char *)unpacker->end - stop, &stop);
    if (stop == (const char *)unpacker->end || *stop != '\0') {
        unpacker->failed = TRUE;
        return "";
    }
    unpacker->next = (const guint8 *)stop + 1;
    return text;
}

const guint8 *kymo_unpack_bytes(KymoUnpacker *unpacker, gsize size)
{
    while (size > (gsize)(unpacker->end - unpacker->next)) {
        if (!kymo_unpack_frame(unpacker)) {
            unpacker->failed = TRUE;
            return NULL;
        }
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

/* 0 if it is impossible. */
static guint32 read_size_prefix(const void *blob, gsize size)
{
    guint32 prefix = 0;
    if (size > SIZE_PREFIX_BYTES)
        memcpy(&prefix, blob, SIZE_PREFIX_BYTES);
    prefix = GUINT32_FROM_LE(prefix);
    return prefix <= KYMO_MAX_UNPACKED_BYTES ? prefix : 0;
}

gboolean kymo_blob_is_whole(const void *blob, gsize size)
{
    guint64 left = read_size_prefix(blob, size);
    gsize at = SIZE_PREFIX_BYTES;
    while (left > 0 && at < size) {
        const guint8 *frame = (const guint8 *)blob + at;
        gsize packed = ZSTD_findFrameCompressedSize(frame, size - at);
        guint64 unpacked = ZSTD_getFrameContentSize(frame, size - at); /* huge on failure */
        if (ZSTD_isError(packed) || unpacked == 0 || unpacked > left)
            return FALSE;
        at += packed;
        left -= unpacked;
    }
    return left == 0 && at == size && size > SIZE_PREFIX_BYTES;
}

void kymo_unpacker_init(KymoUnpacker *unpacker, ZSTD_DCtx *zstd, const void *blob, gsize size)
{
    *unpacker = (KymoUnpacker){.failed = TRUE};
    guint32 expected = read_size_prefix(blob, size);
    if (expected == 0)
        return;
    unpacker->bytes = g_malloc(expected);
    if (ZSTD_decompressDCtx(zstd, unpacker->bytes, expected, (const char *)blob + SIZE_PREFIX_BYTES,
                            size - SIZE_PREFIX_BYTES) != expected)
        return;
    unpacker->next = unpacker->bytes;
    unpacker->end = unpacker->bytes + expected;
    unpacker->failed = FALSE;
}

void kymo_unpacker_init_lazy(KymoUnpacker *unpacker, ZSTD_DCtx *zstd, const void *blob, gsize size)
{
    guint32 expected = read_size_prefix(blob, size);
    if (expected <= OWN_FRAME_BYTES || !kymo_blob_is_whole(blob, size)) {
        kymo_unpacker_init(unpacker, zstd, blob, size);
        return;
    }
    size -= SIZE_PREFIX_BYTES;
    guint8 *bytes = g_malloc(expected + size);
    const guint8 *frames = memcpy(bytes + expected, (const char *)blob + SIZE_PREFIX_BYTES, size);
    *unpacker = (KymoUnpacker){bytes, bytes, bytes, FALSE, zstd, frames, frames + size};
}

gboolean kymo_unpack_frame(KymoUnpacker *unpacker)
{
    gsize left = unpacker->frames_end - unpacker->frames;
    if (left == 0 || unpacker->failed)
        return FALSE;
    /* The blob is whole, so these sizes add up to those of its two parts in bytes. */
    gsize packed = ZSTD_findFrameCompressedSize(unpacker->frames, left);
    gsize unpacked = ZSTD_getFrameContentSize(unpacker->frames, left);
    unpacker->failed = ZSTD_decompressDCtx(unpacker->zstd, (guint8 *)unpacker->end, unpacked,
                                           unpacker->frames, packed) != unpacked;
    if (unpacker->failed)
        return FALSE;
    unpacker->frames += packed;
    unpacker->end += unpacked;
    return TRUE;
}

void kymo_unpack_all_frames(KymoUnpacker *unpacker)
{
    while (kymo_unpack_frame(unpacker))
        continue;
}

void kymo_unpacker_clear(KymoUnpacker *unpacker)
{
    g_clear_pointer(&unpacker->bytes, g_free);
}
