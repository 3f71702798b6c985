#include "schema/run-codec.h"

enum { HAS_TEXT = 1, IS_UNFINISHED = 2, IS_COUNTER = 2, FLAG_BITS = 2 };

static void pack_run(KymoPacker *packer, const KymoRun *run, KymoStream stream)
{
    guint flags = run->text ? HAS_TEXT : 0;
    if (stream == KYMO_STREAM_BLOCKS)
        flags |= run->unfinished ? IS_UNFINISHED : 0;
    else
        flags |= run->min != 0 || run->max != 0 || run->last != 0 ? IS_COUNTER : 0;
    kymo_pack_number(packer, run->end_ns - run->start_ns);
    kymo_pack_number(packer, (guint64)run->count << FLAG_BITS | flags);
    if (stream == KYMO_STREAM_BLOCKS) {
        kymo_pack_number(packer, run->descriptor);
        if (run->count > 1) {
            kymo_pack_number(packer, run->busy_ns);
            kymo_pack_number(packer, run->longest_ns);
        }
    } else if (flags & IS_COUNTER) {
        kymo_pack_real(packer, run->last);
        if (run->count > 1) {
            kymo_pack_real(packer, run->min);
            kymo_pack_real(packer, run->max);
        }
    }
    if (run->text != NULL)
        kymo_pack_string(packer, run->text);
}

GBytes *kymo_pack_runs(KymoPacker *packer, const KymoRuns *runs, KymoNode *node)
{
    node->grain_ns = 0;
    kymo_pack_number(packer, runs->n_runs);
    for (gsize first = 0, end = 0; first < runs->n_runs; first = end) {
        while (end < runs->n_runs && runs->runs[end].lane == runs->runs[first].lane)
            end++;
        kymo_pack_number(packer, runs->runs[first].lane);
        kymo_pack_number(packer, end - first);
        gint64 time_ns = node->start_ns;
        for (const KymoRun *run = &runs->runs[first]; run < &runs->runs[end]; run++) {
            kymo_pack_signed(packer, run->start_ns - time_ns);
            pack_run(packer, run, node->place.stream);
            time_ns = run->end_ns;
            if (run->count > 1)
                node->grain_ns = MAX(node->grain_ns, run->end_ns - run->start_ns);
        }
    }
    return kymo_pack_finish(packer);
}

static void unpack_run(KymoUnpacker *unpacker, const KymoIdMap *map, KymoStream stream,
                       KymoRun *run, GStringChunk *texts)
{
    gint64 width_ns = (gint64)kymo_unpack_at_most(unpacker, KYMO_MAX_TIME_NS - run->start_ns);
    guint64 flags = kymo_unpack_at_most(unpacker, G_GUINT64_CONSTANT(1) << 46);
    run->end_ns = run->start_ns + width_ns;
    run->count = (gint64)(flags >> FLAG_BITS);
    unpacker->failed |= run->count == 0;
    gboolean is_one = run->count == 1;
    if (stream == KYMO_STREAM_BLOCKS) {
        run->descriptor = kymo_unpack_descriptor(unpacker, map);
        run->busy_ns = is_one ? width_ns : (gint64)kymo_unpack_at_most(unpacker, width_ns);
        run->longest_ns = is_one ? width_ns : (gint64)kymo_unpack_at_most(unpacker, width_ns);
        run->unfinished = (flags & IS_UNFINISHED) != 0;
    } else if (flags & IS_COUNTER) {
        run->last = kymo_unpack_real(unpacker);
        run->min = is_one ? run->last : kymo_unpack_real(unpacker);
        run->max = is_one ? run->last : kymo_unpack_real(unpacker);
    }
    if (flags & HAS_TEXT)
        run->text = g_string_chunk_insert(texts, kymo_unpack_string(unpacker));
}

KymoRuns *kymo_unpack_runs(KymoUnpacker *unpacker, const KymoIdMap *map, const KymoNode *node)
{
    enum { LEAST_RUN_BYTES = 3 };
    KymoStream stream = node->place.stream;
    gsize total = kymo_unpack_at_most(unpacker, (unpacker->end - unpacker->next) / LEAST_RUN_BYTES);
    KymoRuns *runs = g_new(KymoRuns, 1);
    *runs = (KymoRuns){g_try_new(KymoRun, total), 0, g_string_chunk_new(256)};
    unpacker->failed |= total > 0 && runs->runs == NULL;
    while (runs->n_runs < total && !unpacker->failed) {
        guint32 lane = stream == KYMO_STREAM_BLOCKS ? kymo_unpack_at_most(unpacker, KYMO_MAX_DEPTH)
                                                    : kymo_unpack_descriptor(unpacker, map);
        gsize end = runs->n_runs + kymo_unpack_at_most(unpacker, total - runs->n_runs);
        for (gint64 time_ns = node->start_ns; runs->n_runs < end && !unpacker->failed;) {
            KymoRun *run = &runs->runs[runs->n_runs++];
            *run = (KymoRun){
                .start_ns = kymo_unpack_time(unpacker, time_ns), .lane = lane, .descriptor = lane};
            unpack_run(unpacker, map, stream, run, runs->texts);
            time_ns = run->end_ns;
        }
    }
    return runs;
}
