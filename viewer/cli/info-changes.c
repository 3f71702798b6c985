#include "viewer/cli/info-changes.h"

#include <stdio.h>

#include "viewer/analysis/units.h"
#include "viewer/cli/output.h"

void kymo_changes_add_json(KymoJson *json, const KymoChanges *changes, const KymoTraceInfo *info)
{
    kymo_json_begin_array(json, "flag_changes");
    for (guint i = 0; i < changes->flags->len; i++) {
        const KymoFlagChange *change = &g_array_index(changes->flags, KymoFlagChange, i);
        g_autofree char *subject = kymo_flag_change_describe(change, info);
        kymo_json_begin_object(json, NULL);
        kymo_json_integer(json, "ts", change->time_ns);
        kymo_json_text(json, "mode", kymo_mode_words(change->mode)->name);
        kymo_json_text(json, "subject", subject);
        kymo_json_integer(json, "descriptors", change->changed.count);
        kymo_json_end_object(json);
    }
    kymo_json_end_array(json);
    kymo_json_begin_array(json, "pauses");
    for (guint i = 0; i < changes->pauses->len; i++) {
        const KymoPause *pause = &g_array_index(changes->pauses, KymoPause, i);
        kymo_json_begin_object(json, NULL);
        kymo_json_id(json, "pid", pause->pid);
        kymo_json_integer(json, "ts", pause->start_ns);
        kymo_json_integer(json, "dur", pause->end_ns - pause->start_ns);
        kymo_json_end_object(json);
    }
    kymo_json_end_array(json);
}

static void print_flag(KymoOutput *output, const KymoFlagChange *change, const KymoTraceInfo *info)
{
    g_autofree char *subject = kymo_flag_change_describe(change, info);
    kymo_output_integer(output, change->time_ns);
    kymo_output_text(output, kymo_mode_words(change->mode)->name);
    kymo_output_text(output, subject);
}

static void print_pause(KymoOutput *output, const KymoPause *pause)
{
    g_autofree char *length = kymo_format_duration((double)(pause->end_ns - pause->start_ns));
    g_autofree char *what = g_strconcat("paused for ", length, NULL);
    g_autofree char *whom =
        pause->pid != 0 ? g_strdup_printf("process %d", pause->pid) : g_strdup("everything");
    kymo_output_integer(output, pause->start_ns);
    kymo_output_text(output, what);
    kymo_output_text(output, whom);
}

void kymo_changes_print(const KymoChanges *changes, const KymoTraceInfo *info, guint most)
{
    static const KymoColumn columns[] = {
        {.key = "At", .show = KYMO_SHOW_DURATION}, {.key = "Switched"}, {.key = "What"}};
    const KymoFlagChange *flags = (KymoFlagChange *)changes->flags->data;
    const KymoPause *pauses = (KymoPause *)changes->pauses->data;
    guint count = changes->flags->len + changes->pauses->len;
    if (count == 0)
        return;
    putchar('\n');
    g_autoptr(KymoOutput) output =
        kymo_output_new(KYMO_FORMAT_TABLE, columns, G_N_ELEMENTS(columns));
    for (guint flag = 0, pause = 0; flag + pause < MIN(count, most);) {
        if (pause == changes->pauses->len ||
            (flag < changes->flags->len && flags[flag].time_ns <= pauses[pause].start_ns))
            print_flag(output, &flags[flag++], info);
        else
            print_pause(output, &pauses[pause++]);
    }
    kymo_output_finish_cut(output, count, most);
}
