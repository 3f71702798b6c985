/* Starting and stopping with XRay: as the log mode "kymo", or because the environment asks. */
#include "sdk/adapters/functions/xray-handler.h"
#include "sdk/adapters/functions/xray-sleds.h"
#include "sdk/probe/system.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define MODE_NAME "kymo"

static _Atomic int state = KYMO_XRAY_LOG_FAILED;
static bool owns_trace;
static int64_t usual_min_ns = -1;             /* what its options have replaced, if they have */
static const char *(*get_current_mode)(void); /* set if the program did not ask for tracing */

/* XRay's options are KEY=VALUE, apart by colons, commas or spaces; a value may be in quotes. */
static bool find_option(const char *options, const char *key, char *value, size_t size)
{
    static const char separators[] = ":, \t\r\n";
    bool is_found = false;
    for (const char *next = options ? options : ""; *(next += strspn(next, separators));) {
        const char *name = next;
        next += strcspn(next, "=:, \t\r\n");
        if (*next++ != '=') {
            next--;
            continue;
        }
        bool is_wanted =
            (size_t)(next - name) == strlen(key) + 1 && !memcmp(name, key, strlen(key));
        const char *quote = *next == '"' ? "\"" : *next == '\'' ? "'" : NULL;
        next += quote != NULL;
        size_t length = strcspn(next, quote ? quote : separators);
        if (is_wanted)
            kymo_copy_string(value, next, length < size ? length : size - 1);
        is_found |= is_wanted;
        next += length + (quote != NULL && next[length] != '\0');
    }
    return is_found;
}

static bool start_trace(const char *options)
{
    enum { NS_A_US = 1000 };
    char output[PATH_MAX], threshold[16];
    if (kymo_start(find_option(options, "output", output, sizeof output) ? output : NULL) != 0)
        return false;
    if (find_option(options, "func_duration_threshold_us", threshold, sizeof threshold) &&
        *threshold != '-')
        usual_min_ns = kymo_set_min_duration_(strtoll(threshold, NULL, 10) * NS_A_US);
    return owns_trace = true;
}

/* The deprecated __xray_log_init() passes sizes, and options that are not text. */
static int init(size_t buffer_size, size_t max_buffers, void *options, size_t options_size)
{
    KYMO_IN_OWN_WORK;
    if (atomic_load(&state) == KYMO_XRAY_LOG_INITIALIZED)
        return KYMO_XRAY_LOG_INITIALIZED;
    kymo_modules_set_up();
    bool is_text = buffer_size == 0 && max_buffers == 0 && options_size == 0;
    if (!kymo_is_recording() && !start_trace(is_text ? options : NULL))
        return KYMO_XRAY_LOG_FAILED;
    kymo_xray_sleds_follow(true);
    atomic_store(&state, KYMO_XRAY_LOG_INITIALIZED);
    return KYMO_XRAY_LOG_INITIALIZED;
}

static int finalize(void)
{
    if (atomic_load(&state) != KYMO_XRAY_LOG_INITIALIZED)
        return atomic_load(&state);
    kymo_calls_unwind(UINTPTR_MAX); /* they will be unpatched before they return */
    KYMO_IN_OWN_WORK;
    kymo_xray_sleds_follow(false);
    atomic_store(&state, KYMO_XRAY_LOG_FINALIZED);
    return KYMO_XRAY_LOG_FINALIZED;
}

/* A trace that someone else started is theirs to finish. */
static int flush(void)
{
    KYMO_IN_OWN_WORK;
    if (atomic_load(&state) != KYMO_XRAY_LOG_FINALIZED)
        return KYMO_XRAY_NOT_FLUSHED;
    bool has_failed = owns_trace && kymo_stop() != 0;
    if (usual_min_ns >= 0)
        kymo_set_min_duration_(usual_min_ns);
    usual_min_ns = -1;
    owns_trace = false;
    return has_failed ? KYMO_XRAY_NOT_FLUSHED : KYMO_XRAY_FLUSHED;
}

__attribute__((destructor)) static void tell_if_displaced(void)
{
    const char *mode = get_current_mode ? get_current_mode() : NULL;
    if (mode != NULL && strcmp(mode, MODE_NAME) != 0)
        KYMO_SAY(program_invocation_short_name, " chose XRay's mode ", mode,
                 ", so its functions were not recorded from then on");
}

void kymo_xray_attach_(const KymoXRayRuntime *runtime)
{
    static _Atomic bool is_attached;
    KYMO_IN_OWN_WORK;
    if (runtime->set_handler == NULL || runtime->patch == NULL ||
        atomic_exchange(&is_attached, true))
        return;
    kymo_modules_set_up();
    if (!kymo_xray_sleds_read(runtime)) {
        KYMO_SAY(program_invocation_short_name, ": its XRay sleds cannot be read");
        return;
    }
    kymo_xray_take_shortcut(runtime);
    if (runtime->log_register_mode != NULL)
        runtime->log_register_mode(MODE_NAME,
                                   (KymoXRayMode){init, finalize, kymo_xray_handle, flush});

    char mode[sizeof MODE_NAME + 1];
    const char *wanted = secure_getenv("KYMO_FUNCTIONS");
    if (find_option(secure_getenv("XRAY_OPTIONS"), "xray_mode", mode, sizeof mode) &&
        strcmp(mode, MODE_NAME) == 0 && runtime->log_select_mode != NULL) {
        runtime->log_select_mode(MODE_NAME);
        init(0, 0, secure_getenv("XRAY_OPTIONS"), 0);
    }
    if (wanted == NULL || strcmp(wanted, "1") != 0 || !kymo_is_recording())
        return;
    init(0, 0, NULL, 0);
    get_current_mode = runtime->log_get_current_mode;
    if (runtime->set_handler(kymo_xray_handle) && runtime->patch() != KYMO_XRAY_PATCHED)
        KYMO_SAY(program_invocation_short_name, ": XRay could not patch its functions");
}
