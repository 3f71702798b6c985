/* Sites, and their descriptors in the spool. */
#pragma once

#include "sdk/probe/session.h"

/* Points the site at its descriptor's gate, adding the descriptor if it is new, and returns the
 * gate's value: below zero if nothing is to be recorded. The thread must be marked busy. */
int32_t kymo_site_register(KymoSite *site);

static inline int32_t kymo_site_gate(KymoSite *site)
{
    int32_t gate = kymo_gate_(site);
    return KYMO_LIKELY_(gate != 0) ? gate : kymo_site_register(site);
}
