/* Sites, and their descriptors in the spool. */
#pragma once

#include "sdk/probe/session.h"

/* Added to a site's mode, it gives the descriptor KYMO_TRAIT_WATCHED. */
enum { KYMO_MODE_WATCHED = 8 };

/* Points the site at its descriptor's gate, adding the descriptor if it is new. While nothing is
 * recorded the traits are just KYMO_MODE_OFF. The thread must be marked busy. */
uint32_t kymo_site_traits(KymoSite *site);
