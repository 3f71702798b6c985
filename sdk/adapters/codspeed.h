/* What the files of the CodSpeed stand-in share. */
#pragma once

#include "sdk/adapters/guest.h"

#include <kymo/codspeed/core.h>

enum { KYMO_HOOKS_OK, KYMO_HOOKS_FAILED };

typedef struct KymoSetting KymoSetting;

/* A handle is a serial number and not the address of this, so that a stale one is safe to use. */
typedef struct KymoHooks {
    struct KymoHooks *next;
    uintptr_t serial;
    KymoSetting *environment;
} KymoHooks;

/* With the lock held. NULL for a handle that is NULL, stale or made up. */
KymoHooks *kymo_hooks_find(InstrumentHooks *handle);

void kymo_hooks_clear_environment(KymoHooks *hooks);
