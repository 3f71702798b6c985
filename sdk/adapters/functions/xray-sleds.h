/* XRay's functions by id, and keeping the sleds of those that are off unpatched. */
#pragma once

#include "sdk/adapters/functions/modules.h"
#include "sdk/adapters/functions/xray-runtime.h"

#pragma GCC visibility push(hidden)

/* By id, up to the count: the site of a function that is known and patched, or NULL. */
extern KymoSite **kymo_xray_sites;
extern uintptr_t *kymo_xray_addresses;
extern uint32_t kymo_xray_n_ids;

/* Whether calls are to be recorded. */
extern _Atomic bool kymo_xray_is_followed;

/* Call these in own work. */

/* False without memory, or if the sleds cannot be understood. */
bool kymo_xray_sleds_read(const KymoXRayRuntime *runtime);

/* Starts or stops giving sites to the handler. Patching all the sleds is left to the caller. */
void kymo_xray_sleds_follow(bool follows);

/* For an entry that found no site. NULL if the call's exit is not to be expected. */
KymoSite *kymo_xray_sleds_meet(uint32_t id);

#pragma GCC visibility pop
