/* What XRay's sleds lead to. */
#pragma once

#include "sdk/adapters/functions/xray-runtime.h"

#pragma GCC visibility push(hidden)

KymoXRayHandler kymo_xray_handle;

/* XRay's trampolines save every register that any handler might use, which takes as long as
 * recording the call. This leads its two busy ones to leaner ones, which serve other handlers too.
 * It does nothing once there are threads, or without the symbols; all then works as before. */
void kymo_xray_take_shortcut(const KymoXRayRuntime *runtime);

#pragma GCC visibility pop
