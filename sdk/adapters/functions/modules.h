/* The program and its libraries, and a site for each function in them.
 *
 * `kymo-recorder functions` reads a module's names all at once, so a function's first call costs a
 * search and not a wait, and flags apply to it from that call on. Call all of these in own work. */
#pragma once

#include "sdk/adapters/functions/calls.h"

#include <link.h>

#pragma GCC visibility push(hidden)

/* Joins the trace if there is one, or waits for the thread that does. Call it before the rest. */
void kymo_modules_set_up(void);
bool kymo_modules_are_set_up(void);

/* One lock for the adapter's tables. Never call the loader with it. */
int kymo_modules_lock(void);
void kymo_modules_unlock(const int *unused);
#define KYMO_WITH_MODULES_LOCKED \
    const int lock_ __attribute__((cleanup(kymo_modules_unlock), unused)) = kymo_modules_lock()

/* Zeroed memory that is never freed, or NULL. */
void *kymo_modules_allocate(size_t bytes);

/* The site of the function that starts there, which lasts for good; or NULL without memory. With
 * the lock. */
KymoSite *kymo_modules_find_site(uintptr_t address);

/* Forgets where modules were that have been unloaded, and tells of each place. With the lock. */
void kymo_modules_forget_unloaded(void (*forget)(uintptr_t start, uintptr_t end));

/* Reads the names that -finstrument-functions will ask for, before they would hold up a call. */
void kymo_modules_read_instrumented(void);

/* Whether the program, or a library other than an adapter, is linked with libkymo. */
bool kymo_modules_any_uses_kymo(void);

#pragma GCC visibility pop
