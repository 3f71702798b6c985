#include "sdk/recorder/start-facts.h"

#include "sdk/probe/clocks.h"

void kymo_describe_start(KymoWriter *writer, const KymoClock *clock, const KymoSettings *settings,
                         char *const *meta)
{

    kymo_writer_set_meta(writer, "wall_start_ns",
                         KYMO_INT(kymo_read_clock(CLOCK_REALTIME) - kymo_clock_now(clock)));
    kymo_writer_set_meta(writer, "monotonic_start_ns", KYMO_INT(clock->origin_ns));

    /* A digest says which traces share a monotonic clock, and nothing about the machine. */
    g_autofree char *boot = NULL, *offsets = NULL;
    g_file_get_contents("/proc/self/timens_offsets", &offsets, NULL, NULL);
    if (g_file_get_contents("/proc/sys/kernel/random/boot_id", &boot, NULL, NULL)) {
        g_autofree char *both = g_strconcat(boot, offsets, NULL);
        g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, both, -1);
        kymo_writer_set_meta(writer, "monotonic_clock", KYMO_STRING(digest));
    }
    for (; *meta != NULL; meta++) {
        g_auto(GStrv) parts = g_strsplit(*meta, "=", 2);
        if (g_strv_length(parts) == 2)
            kymo_writer_set_environment(writer, 0, "build", parts[0], parts[1], TRUE);
    }
    kymo_writer_set_environment(writer, 0, "recording", "clock",
                                clock->has_counter ? "cycle counter" : "clock_gettime", FALSE);
    if (settings->flight_bytes > 0) {
        g_autofree char *size = g_format_size_full(settings->flight_bytes, G_FORMAT_SIZE_IEC_UNITS);
        kymo_writer_set_environment(writer, 0, "recording", "keeps the newest", size, FALSE);
    }
}
