/* A column starts with the bits that each value takes in a palette, or 0 for planes.
 *
 * Planes: a mask of the byte planes that are not all zero, then those planes, lowest first.
 * Palette: its 4 or 16 values; a plane of indices, lowest bits first; the number of values that are
 * not in it; and for each of those the distance from the one before, and the value.
 *
 * zstd costs by the byte, and where blocks come fastest the clock gives only a few different steps.
 * The loops are plain, and built once for each size of value, so that the compiler vectorises them.
 */
#include "schema/columns.h"

#include <string.h>

#define FOR_EACH_SIZE static inline __attribute__((always_inline))

enum {
    LEAST_FOR_PALETTE = 2048,
    SAMPLES = 512,
    SAMPLE_MISSES = 6,
    MOST_MISS_SHARE = 32,
    SMALL_VALUES = 255, /* only these can be in a palette */
    MOST_ENTRIES = 16,
    MISSED = 0x80,
    STRIP = 512,
};

FOR_EACH_SIZE guint64 get(const void *values, gsize size, gsize i)
{
    if (size == sizeof(guint16))
        return ((const guint16 *)values)[i];
    return size == sizeof(guint32) ? ((const guint32 *)values)[i] : ((const guint64 *)values)[i];
}

FOR_EACH_SIZE void set(void *values, gsize size, gsize i, guint64 value)
{
    if (size == sizeof(guint16))
        ((guint16 *)values)[i] = value;
    else if (size == sizeof(guint32))
        ((guint32 *)values)[i] = value;
    else
        ((guint64 *)values)[i] = value;
}

/* Which bits are set in any value. Whole words at a time, whatever the size. */
FOR_EACH_SIZE guint64 find_used_bits(const void *values, gsize size, gsize count)
{
    guint64 used = 0, word;
    gsize n_words = count * size / sizeof word;
    for (gsize i = 0; i < n_words; i++) {
        memcpy(&word, (const char *)values + i * sizeof word, sizeof word);
        used |= word;
    }
    for (gsize half = sizeof word / 2; half >= size; half /= 2)
        used |= used >> half * 8;
    for (gsize i = n_words * sizeof word / size; i < count; i++)
        used |= get(values, size, i);
    return used;
}

FOR_EACH_SIZE void pack_planes(KymoPacker *packer, const void *restrict values, gsize size,
                               gsize count)
{
    guint64 used = find_used_bits(values, size, count);
    guint mask = 0;
    for (guint plane = 0; plane < size; plane++)
        mask |= (guint)((guint8)(used >> plane * 8) != 0) << plane;
    kymo_pack_number(packer, 0);
    kymo_pack_number(packer, mask);
    for (guint plane = 0; plane < size; plane++) {
        if (!(mask >> plane & 1))
            continue;
        guint8 *restrict bytes = kymo_pack_begin_plane(packer, count);
        for (gsize i = 0; i < count; i++)
            bytes[i] = size < sizeof used ? (guint32)get(values, size, i) >> plane * 8
                                          : get(values, size, i) >> plane * 8;
        kymo_pack_end_plane(packer);
    }
}

FOR_EACH_SIZE void unpack_planes(KymoUnpacker *unpacker, void *restrict values, gsize size,
                                 gsize count)
{
    guint mask = kymo_unpack_at_most(unpacker, (1U << size) - 1);
    if (count > 0)
        memset(values, 0, size * count);
    for (guint plane = 0; plane < size; plane++) {
        const guint8 *restrict bytes =
            mask >> plane & 1 ? kymo_unpack_bytes(unpacker, count) : NULL;
        for (gsize i = 0; bytes != NULL && i < count; i++)
            set(values, size, i,
                get(values, size, i) | (size < sizeof(guint64) ? (guint32)bytes[i] << plane * 8
                                                               : (guint64)bytes[i] << plane * 8));
    }
}

typedef struct {
    guint bits, n_entries;
    guint8 entries[MOST_ENTRIES];
} Palette;

/* FALSE if too many of the samples would be missed. */
static gboolean choose_palette(Palette *palette, const guint64 *samples)
{
    guint16 counts[SMALL_VALUES] = {0}, seen[SAMPLES];
    guint n_seen = 0, missed = SAMPLES;
    for (int i = 0; i < SAMPLES; i++)
        if (samples[i] < SMALL_VALUES && counts[samples[i]]++ == 0)
            seen[n_seen++] = samples[i];
    if (n_seen == 0 || n_seen > MOST_ENTRIES + SAMPLE_MISSES)
        return FALSE;
    *palette = (Palette){0};
    while (palette->n_entries < MIN(n_seen, MOST_ENTRIES) &&
           (palette->n_entries != 4 || missed > SAMPLE_MISSES)) {
        guint16 commonest = seen[0];
        for (guint i = 1; i < n_seen; i++)
            commonest = counts[seen[i]] > counts[commonest] ? seen[i] : commonest;
        palette->entries[palette->n_entries++] = commonest;
        missed -= counts[commonest];
        counts[commonest] = 0;
    }
    palette->bits = palette->n_entries <= 4 ? 2 : 4;
    return missed <= SAMPLE_MISSES;
}

static inline void join_pairs(const guint8 *restrict from, gsize n_pairs, guint bits,
                              guint8 *restrict to)
{
    for (gsize i = 0; i < n_pairs; i++)
        to[i] = from[2 * i] | from[2 * i + 1] << bits;
}

/* Packs the indices of up to STRIP values, from first on, into as many bytes as STRIP take. */
FOR_EACH_SIZE void index_strip(const Palette *palette, const void *restrict values, gsize size,
                               gsize first, gsize count, guint8 *restrict bytes, GArray *misses)
{
    guint8 small[STRIP], indices[STRIP];
    for (gsize i = 0; i < count; i++)
        small[i] = size < sizeof(guint64) ? MIN((guint32)get(values, size, first + i), SMALL_VALUES)
                                          : MIN(get(values, size, first + i), SMALL_VALUES);
    memset(small + count, palette->entries[0], STRIP - count);
    memset(indices, MISSED, STRIP);
    for (guint8 index = 0; index < palette->n_entries; index++)
        for (gsize i = 0; i < STRIP; i++)
            indices[i] = small[i] == palette->entries[index] ? index : indices[i];
    for (guint8 *miss = indices; (miss = memchr(miss, MISSED, indices + STRIP - miss)) != NULL;) {
        gsize place = first + (miss - indices);
        g_array_append_val(misses, place);
        *miss = 0;
    }
    if (palette->bits == 4) {
        join_pairs(indices, STRIP / 2, 4, bytes);
    } else {
        join_pairs(indices, STRIP / 2, 2, small);
        join_pairs(small, STRIP / 4, 4, bytes);
    }
}

static gsize count_index_bytes(gsize count, guint bits)
{
    return (count * bits + 7) / 8;
}

FOR_EACH_SIZE gboolean pack_palette(KymoPacker *packer, const void *values, gsize size, gsize count)
{
    if (count < LEAST_FOR_PALETTE)
        return FALSE;
    /* In short stretches, since a stride alone could fall in step with a loop. */
    enum { STRETCH = 16 };
    guint64 samples[SAMPLES];
    for (gsize i = 0; i < SAMPLES; i++)
        samples[i] = get(values, size, i / STRETCH * (count / (SAMPLES / STRETCH)) + i % STRETCH);
    Palette palette;
    if (!choose_palette(&palette, samples))
        return FALSE;
    gsize n_bytes = count_index_bytes(count, palette.bits);
    g_autofree guint8 *bytes = g_malloc(n_bytes + STRIP);
    g_autoptr(GArray) misses = g_array_new(FALSE, FALSE, sizeof(gsize));
    for (gsize first = 0; first < count; first += STRIP) {
        index_strip(&palette, values, size, first, MIN(count - first, STRIP),
                    bytes + count_index_bytes(first, palette.bits), misses);
        if (misses->len > count / MOST_MISS_SHARE)
            return FALSE;
    }

    kymo_pack_number(packer, palette.bits);
    for (guint i = 0; i < 1U << palette.bits; i++)
        kymo_pack_number(packer, palette.entries[i]);
    memcpy(kymo_pack_begin_plane(packer, n_bytes), bytes, n_bytes);
    kymo_pack_end_plane(packer);
    kymo_pack_number(packer, misses->len);
    for (gsize i = 0, before = 0; i < misses->len; i++) {
        gsize place = g_array_index(misses, gsize, i);
        kymo_pack_number(packer, place - before);
        kymo_pack_number(packer, get(values, size, place));
        before = place;
    }
    return TRUE;
}

FOR_EACH_SIZE void unpack_palette(KymoUnpacker *unpacker, guint bits, void *restrict values,
                                  gsize size, gsize count)
{
    const guint per_byte = 8 / bits, mask = (1U << bits) - 1;
    guint16 entries[MOST_ENTRIES];
    for (guint i = 0; i <= mask; i++)
        entries[i] = kymo_unpack_at_most(unpacker, SMALL_VALUES - 1);
    const guint8 *restrict bytes = kymo_unpack_bytes(unpacker, count_index_bytes(count, bits));
    if (bytes == NULL) {
        memset(values, 0, size * count);
        return;
    }
    gsize i = 0;
    for (; i + per_byte <= count; i += per_byte, bytes++)
        for (guint k = 0; k < per_byte; k++)
            set(values, size, i + k, entries[*bytes >> k * bits & mask]);
    for (guint k = 0; i + k < count; k++)
        set(values, size, i + k, entries[*bytes >> k * bits & mask]);

    gsize n_misses = kymo_unpack_at_most(unpacker, count);
    for (gsize place = 0; n_misses > 0; n_misses--) {
        place += kymo_unpack_at_most(unpacker, count - 1 - place);
        set(values, size, place, kymo_unpack_number(unpacker));
    }
}

FOR_EACH_SIZE void unpack_column(KymoUnpacker *unpacker, void *values, gsize size, gsize count)
{
    guint64 bits = kymo_unpack_number(unpacker);
    if (bits == 2 && count > 0) {
        unpack_palette(unpacker, 2, values, size, count);
    } else if (bits == 4 && count > 0) {
        unpack_palette(unpacker, 4, values, size, count);
    } else {
        unpacker->failed |= bits != 0;
        unpack_planes(unpacker, values, size, count);
    }
}

#define DEFINE_COLUMN(bits)                                                                    \
    KYMO_VECTORISED void kymo_pack_column##bits(KymoPacker *packer, const guint##bits *values, \
                                                gsize count)                                   \
    {                                                                                          \
        if (!pack_palette(packer, values, sizeof *values, count))                              \
            pack_planes(packer, values, sizeof *values, count);                                \
    }                                                                                          \
                                                                                               \
    KYMO_VECTORISED void kymo_unpack_column##bits(KymoUnpacker *unpacker, guint##bits *values, \
                                                  gsize count)                                 \
    {                                                                                          \
        unpack_column(unpacker, values, sizeof(guint##bits), count);                           \
    }

DEFINE_COLUMN(16)
DEFINE_COLUMN(32)
DEFINE_COLUMN(64)
