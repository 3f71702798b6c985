#include "viewer/cli/sample-scope.h"

#include "schema/cursors.h"
#include "viewer/analysis/layer-tracks.h"
#include "viewer/analysis/names.h"

gboolean kymo_sample_scope_apply(const KymoSampleScope *scope, KymoTrace *trace,
                                 KymoTotalsQuery *query, GError **error)
{
    const KymoTraceInfo *info = kymo_trace_get_info(trace);
    if ((scope->is_asked || scope->block != 0) && info->n_samples == 0) {
        g_set_error(error, KYMO_ERROR, KYMO_ERROR_FAILED,
                    "%s: it has no samples; `kymo record --sample` takes them", info->path);
        return FALSE;
    }
    if (scope->is_asked || (info->n_blocks == 0 && info->n_samples > 0))
        query->layer = KYMO_LAYER_SAMPLES;
    if (scope->block == 0)
        return TRUE;

    const KymoThread *thread = kymo_thread_of_block(info, scope->block);
    gint64 ordinal = thread ? scope->block - thread->first_block_id : 0;
    g_autoptr(KymoBlockCursor) cursor =
        thread ? kymo_block_cursor_new_for_ordinals(trace, thread->id, ordinal, ordinal) : NULL;
    const KymoBlock *block = cursor ? kymo_block_cursor_next(cursor, error) : NULL;
    if (block == NULL) {
        if (*error == NULL)
            g_set_error(error, KYMO_ERROR, KYMO_ERROR_FAILED,
                        "%s: no block has the id %" G_GINT64_FORMAT, info->path, scope->block);
        return FALSE;
    }
    KymoTotalsQuery range = *query;
    kymo_query_samples_of_block(query, info, block);
    query->from_ns = MAX(query->from_ns, range.from_ns);
    query->to_ns = MIN(query->to_ns, range.to_ns);
    return TRUE;
}
