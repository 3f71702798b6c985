#include "viewer/analysis/switches.h"

#include "viewer/analysis/changes.h"
#include "viewer/analysis/names.h"

KymoSwitches *kymo_switches_new(const KymoSwitches *fields)
{
    KymoSwitches *self = g_atomic_rc_box_dup(sizeof *fields, (KymoSwitches *)fields);
    self->modes = g_memdup2(fields->modes, fields->count + 1);
    g_bytes_ref(self->owner);
    return self;
}

KymoSwitches *kymo_switches_new_for_trace(const KymoTraceInfo *info, const guint8 *modes)
{
    g_autoptr(GBytes) owner = g_bytes_new_with_free_func(
        NULL, 0, (GDestroyNotify)kymo_trace_info_unref, (gpointer)kymo_trace_info_ref(info));
    return kymo_switches_new(
        &(KymoSwitches){info->n_descriptors, info->descriptors, (guint8 *)modes, NULL, owner});
}

KymoSwitches *kymo_switches_ref(KymoSwitches *switches)
{
    return g_atomic_rc_box_acquire(switches);
}

static void switches_clear(gpointer data)
{
    KymoSwitches *self = data;
    g_free(self->modes);
    g_bytes_unref(self->owner);
}

void kymo_switches_unref(KymoSwitches *switches)
{
    g_atomic_rc_box_release_full(switches, switches_clear);
}

/* Arguments are not counted. */
static KymoValue rate_cell(const KymoDescriptor *descriptor, const GArray *rates)
{
    if (rates == NULL || descriptor->kind == KYMO_KIND_ARG)
        return kymo_text_cell(NULL);
    double rate = descriptor->id < rates->len ? g_array_index(rates, double, descriptor->id) : 0;
    if (rate >= 10 || rate <= 0)
        return kymo_int_cell(llround(CLAMP(rate, 0, 1e18)));
    double scale = pow(10, 1 - floor(log10(rate)));
    return kymo_real_cell(round(rate * scale) / scale);
}

KymoSheet *kymo_switches_sheet(KymoSwitches *switches, const GArray *rates, gboolean brief)
{
    const KymoSheetColumn columns[] = {
        {"Name", "name", KYMO_UNIT_TEXT, 0},
        {"Mode", "mode", KYMO_UNIT_TEXT, brief ? 84 : 220},
        {"Per Second", "per_second", KYMO_UNIT_COUNT, brief ? 100 : 116},
        {"Kind", "kind", KYMO_UNIT_TEXT, 100},
        {"Source", "source", KYMO_UNIT_TEXT, 0},
    };
    KymoSheet *sheet = kymo_sheet_new(columns, brief ? 3 : G_N_ELEMENTS(columns));
    kymo_sheet_keep(sheet, kymo_switches_ref(switches), (GDestroyNotify)kymo_switches_unref);
    kymo_sheet_reserve(sheet, switches->count);
    for (guint32 i = 1; i <= switches->count; i++) {
        const KymoDescriptor *descriptor = &switches->descriptors[i];
        g_autofree char *source = brief ? NULL : kymo_descriptor_dup_source(descriptor);
        /* The switch shows the two plain modes, and a search would find their words in every row.
         */
        KymoMode mode = switches->modes[i];
        const KymoValue cells[] = {
            kymo_text_cell(descriptor->name),
            kymo_text_cell(mode > KYMO_MODE_OFF ? kymo_mode_title(mode) : NULL),
            rate_cell(descriptor, rates), kymo_text_cell(kymo_kind_name(descriptor->kind)),
            kymo_text_cell(source)};
        kymo_sheet_add(sheet, i, descriptor, cells);
    }
    return sheet;
}
