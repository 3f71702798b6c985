/* Blobs: a size, then zstd frames that hold numbers, strings and planes of bytes. */
#pragma once

#include <glib.h>
#include <zstd.h>

/* For a function of plain loops: it is also built for AVX2, and chosen when the program loads. */
#if defined __x86_64__ && !defined __clang__ && !defined __SANITIZE_THREAD__
#define KYMO_VECTORISED __attribute__((target_clones("avx2", "default")))
#else
#define KYMO_VECTORISED
#endif

enum { KYMO_MAX_UNPACKED_BYTES = 256 << 20, KYMO_MAX_NUMBER_BYTES = 10 };

/* Zero it before the first use. It keeps its buffers from blob to blob. */
typedef struct {
    ZSTD_CCtx *zstd;
    guint8 *pending; /* not compressed yet */
    gsize n_pending, capacity;
    gsize n_unpacked;
    GByteArray *frames;
} KymoPacker;

void kymo_packer_clear(KymoPacker *packer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(KymoPacker, kymo_packer_clear)

void kymo_packer_grow(KymoPacker *packer, gsize more);

static inline guint64 kymo_zigzag(gint64 value)
{
    return (guint64)value << 1 ^ (guint64)(value >> 63);
}

static inline gint64 kymo_unzigzag(guint64 value)
{
    return (gint64)(value >> 1 ^ -(value & 1));
}

static inline guint8 *kymo_write_number(guint8 *next, guint64 value)
{
    for (; value >= 0x80; value >>= 7)
        *next++ = value | 0x80;
    *next++ = value;
    return next;
}

static inline void kymo_pack_number(KymoPacker *packer, guint64 value)
{
    if (G_UNLIKELY(packer->n_pending + KYMO_MAX_NUMBER_BYTES > packer->capacity))
        kymo_packer_grow(packer, KYMO_MAX_NUMBER_BYTES);
    packer->n_pending =
        kymo_write_number(packer->pending + packer->n_pending, value) - packer->pending;
}

static inline void kymo_pack_signed(KymoPacker *packer, gint64 value)
{
    kymo_pack_number(packer, kymo_zigzag(value));
}

void kymo_pack_real(KymoPacker *packer, double value);
void kymo_pack_string(KymoPacker *packer, const char *text);

/* Room for bytes of one kind, to be filled before kymo_pack_end_plane(). */
guint8 *kymo_pack_begin_plane(KymoPacker *packer, gsize size);
void kymo_pack_end_plane(KymoPacker *packer);

/* The blob of everything packed since the last one. (transfer full) */
GBytes *kymo_pack_finish(KymoPacker *packer);

/* Reading past the end, or anything else that is wrong, sets failed and gives zeros. */
typedef struct {
    guint8 *bytes; /* strings point into this; steal it to keep them */
    const guint8 *next, *end;
    gboolean failed;
    /* Of a lazy one: the frames that are yet to be unpacked, which are kept in bytes too. */
    ZSTD_DCtx *zstd;
    const guint8 *frames, *frames_end;
} KymoUnpacker;

/* Whether a blob's frames are all there, which takes no unpacking and so checks no checksum. */
gboolean kymo_blob_is_whole(const void *blob, gsize size);

void kymo_unpacker_init(KymoUnpacker *unpacker, ZSTD_DCtx *zstd, const void *blob, gsize size);

/* Unpacks a frame only when numbers or bytes are read from it, so zstd must last until then. Before
 * it gives strings, it needs kymo_unpack_all_frames(). */
void kymo_unpacker_init_lazy(KymoUnpacker *unpacker, ZSTD_DCtx *zstd, const void *blob, gsize size);

/* Moves end further. FALSE if no frame is left, or with failed set. */
gboolean kymo_unpack_frame(KymoUnpacker *unpacker);
void kymo_unpack_all_frames(KymoUnpacker *unpacker);

void kymo_unpacker_clear(KymoUnpacker *unpacker);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(KymoUnpacker, kymo_unpacker_clear)

static inline guint64 kymo_unpack_number(KymoUnpacker *unpacker)
{
    guint64 value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
        if (G_UNLIKELY(unpacker->next == unpacker->end) && !kymo_unpack_frame(unpacker))
            break;
        guint8 byte = *unpacker->next++;
        value |= (guint64)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    unpacker->failed = TRUE;
    return 0;
}

static inline guint64 kymo_unpack_at_most(KymoUnpacker *unpacker, guint64 most)
{
    guint64 value = kymo_unpack_number(unpacker);
    if (G_LIKELY(value <= most))
        return value;
    unpacker->failed = TRUE;
    return 0;
}

double kymo_unpack_real(KymoUnpacker *unpacker);
const char *kymo_unpack_string(KymoUnpacker *unpacker);

/* NULL on failure. */
const guint8 *kymo_unpack_bytes(KymoUnpacker *unpacker, gsize size);
