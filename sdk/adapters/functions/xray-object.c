/* kymo-xray.o: hands XRay's hidden functions to Kymo in a program that may be stripped. It needs
 * only the C library, and does nothing unless Kymo's adapter is loaded. */
#include "xray-runtime.h"

#include <dlfcn.h>

#define OPTIONAL extern __attribute__((weak, visibility("hidden")))
#define DECLARE(result, name, parameters) OPTIONAL result __xray_##name parameters;
#define POINT_AT(result, name, parameters) __xray_##name,

// NOLINTBEGIN(bugprone-reserved-identifier): LLVM and the linker chose these names
KYMO_XRAY_FUNCTIONS(DECLARE)
OPTIONAL const KymoXRaySled __start_xray_instr_map[], __stop_xray_instr_map[];
// NOLINTEND(bugprone-reserved-identifier)
OPTIONAL KymoXRayHandler *handler __asm__(KYMO_XRAY_HANDLER_SYMBOL);
OPTIONAL uint8_t is_patching __asm__(KYMO_XRAY_LOCK_SYMBOL);

__attribute__((section(KYMO_XRAY_SECTION))) static KymoXRayRuntime runtime = {
    __start_xray_instr_map, __stop_xray_instr_map, &handler, &is_patching,
    KYMO_XRAY_FUNCTIONS(POINT_AT)};

__attribute__((constructor(101))) static void attach(void)
{
    __typeof__(kymo_xray_attach_) *found = dlsym(RTLD_DEFAULT, "kymo_xray_attach_");
    if (found != NULL)
        found(&runtime);
    else
        dlerror();
}
