#include "viewer/analysis/compare-cold.h"

#include <math.h>

static gboolean has_mostly(const KymoBenchmarkRun *run, int size)
{
    guint count = 0;
    for (guint i = 0; i < run->processes->len; i++)
        count += g_array_index(run->processes, KymoBenchmarkProcess, i).cold_ns[size] > 0;
    return 2 * count > run->processes->len;
}

/* A bit for each, so that the result is also the sum of their iterations. */
static guint find_common_sizes(const KymoBenchmarkChange *benchmark)
{
    guint sizes = 0;
    for (int size = 0; size < KYMO_N_COLD_SIZES; size++)
        if (has_mostly(&benchmark->runs[KYMO_BASE], size) &&
            has_mostly(&benchmark->runs[KYMO_NEW], size))
            sizes |= 1U << size;
    return sizes;
}

/* NaN if it lacks one. */
static double sum_batches(const KymoBenchmarkProcess *process, guint sizes)
{
    double sum_ns = 0;
    for (int size = 0; size < KYMO_N_COLD_SIZES; size++)
        if ((sizes & 1U << size) != 0)
            sum_ns += process->cold_ns[size] > 0 ? process->cold_ns[size] : NAN;
    return sum_ns;
}

static void keep_cold_processes(KymoBenchmarkRun *run, guint sizes)
{
    const GArray *all = run->processes;
    run->processes = g_array_new(FALSE, FALSE, sizeof(KymoBenchmarkProcess));
    run->process_ns = g_array_new(FALSE, FALSE, sizeof(double));
    for (guint i = 0; i < all->len; i++) {
        KymoBenchmarkProcess process = g_array_index(all, KymoBenchmarkProcess, i);
        double *references = process.reference_ns;
        references[KYMO_REFERENCE_LATENCY] = references[KYMO_REFERENCE_COLD_LATENCY];
        references[KYMO_REFERENCE_BANDWIDTH] = references[KYMO_REFERENCE_COLD_BANDWIDTH];
        double ns = sum_batches(&process, sizes) / sizes;
        if (ns > 0) {
            g_array_append_val(run->processes, process);
            g_array_append_val(run->process_ns, ns);
        }
    }
}

KymoColdView *kymo_cold_view_new(const KymoBenchmarkChange *benchmark)
{
    guint sizes = find_common_sizes(benchmark);
    if (sizes == 0)
        return NULL;
    g_autoptr(KymoColdView) view = g_memdup2(benchmark, sizeof *benchmark);
    view->note = NULL;
    view->is_cold = view->leaves_out_stolen_time = TRUE;
    for (int side = 0; side < KYMO_SIDES; side++)
        keep_cold_processes(&view->runs[side], sizes);
    guint fewest = MIN(view->runs[KYMO_BASE].processes->len, view->runs[KYMO_NEW].processes->len);
    return fewest >= KYMO_MIN_VALUES ? g_steal_pointer(&view) : NULL;
}

void kymo_cold_view_free(KymoColdView *view)
{
    for (int side = 0; side < KYMO_SIDES; side++) {
        g_array_unref(view->runs[side].processes);
        g_array_unref(view->runs[side].process_ns);
    }
    g_free(view->note);
    g_free(view);
}
