/* LLVM's XRay runtime, which is linked into the program and hides all its symbols. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { KYMO_XRAY_ENTRY, KYMO_XRAY_EXIT, KYMO_XRAY_TAIL, KYMO_XRAY_ENTRY_WITH_ARG };
enum { KYMO_XRAY_PATCHED = 1 };
enum { KYMO_XRAY_LOG_FAILED, KYMO_XRAY_LOG_INITIALIZED = 2, KYMO_XRAY_LOG_FINALIZED = 4 };
enum { KYMO_XRAY_NOT_FLUSHED, KYMO_XRAY_FLUSHED = 2 };

typedef void KymoXRayHandler(int32_t id, int type);
typedef void KymoXRayTrampoline(void);

typedef struct {
    int (*init)(size_t buffer_size, size_t max_buffers, void *options, size_t options_size);
    int (*finalize)(void);
    KymoXRayHandler *handle;
    int (*flush)(void);
} KymoXRayMode;

/* An entry of the section xray_instr_map. Each address is relative to its own field. */
typedef struct __attribute__((packed)) {
    int64_t sled, function;
    uint8_t kind, is_always_instrumented, version;
    uint8_t padding[13];
} KymoXRaySled;

/* The functions that are used: result, name after "__xray_", parameters. */
#define KYMO_XRAY_FUNCTIONS(X)                              \
    X(int, set_handler, (KymoXRayHandler *))                \
    X(void, FunctionEntry, (void))                          \
    X(void, FunctionExit, (void))                           \
    X(int, patch, (void))                                   \
    X(int, log_register_mode, (const char *, KymoXRayMode)) \
    X(int, log_select_mode, (const char *))                 \
    X(const char *, log_get_current_mode, (void))

/* The variables that hold the handler, and the lock on the sleds. */
#define KYMO_XRAY_LOCK_SYMBOL "_ZN6__xray12XRayPatchingE"
#define KYMO_XRAY_HANDLER_SYMBOL "_ZN6__xray19XRayPatchedFunctionE"

/* kymo-xray.o compiles this into programs, so it is ABI. What is not there is NULL. */
typedef struct {
    const KymoXRaySled *first_sled, *end_sled;
    KymoXRayHandler *const *handler;
    uint8_t *is_patching;
#define KYMO_XRAY_FIELD(result, name, parameters) result(*name) parameters; // NOLINT
    KYMO_XRAY_FUNCTIONS(KYMO_XRAY_FIELD)
} KymoXRayRuntime;

/* Where kymo-xray.o keeps it. Sections keep their names in a stripped program. */
#define KYMO_XRAY_SECTION "kymo_xray"

/* Registers the log mode, and starts to trace if the environment asks for that. */
__attribute__((visibility("default"))) void kymo_xray_attach_(const KymoXRayRuntime *runtime);
