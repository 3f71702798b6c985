/* What XRay's trampolines call. */
#pragma once

#include "sdk/adapters/functions/xray-runtime.h"

__attribute__((visibility("hidden"))) KymoXRayHandler kymo_xray_handle;
