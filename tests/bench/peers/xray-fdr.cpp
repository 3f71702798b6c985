// Records the whole run in XRay's flight data recorder mode, in buffers large enough to hold it.
#include <xray/xray_interface.h>
#include <xray/xray_log_interface.h>

static const struct Recording {
    Recording()
    {
        __xray_log_select_mode("xray-fdr");
        __xray_log_init_mode("xray-fdr",
                             "buffer_size=1048576:buffer_max=200:func_duration_threshold_us=0");
        __xray_patch();
    }
    ~Recording()
    {
        __xray_log_finalize();
        __xray_log_flushLog();
    }
} recording;
