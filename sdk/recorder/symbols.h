/* Names the functions in programs and libraries. Not thread-safe.
 *
 * An address here is the one that the file gives, as `nm` prints it: the address in the process,
 * less the load bias (dlpi_addr, l_addr). */
#pragma once

#include <glib.h>

typedef struct KymoSymbols KymoSymbols;
typedef struct KymoModule KymoModule;

/* Lives as long as the KymoSymbols. There is one for each function, so it may serve as a key. */
typedef struct {
    guint64 address, size;
    const char *name; /* demangled */
    const char *file; /* NULL until it is located, and without debug information */
    int line;
} KymoFunction;

KymoSymbols *kymo_symbols_new(void);
void kymo_symbols_free(KymoSymbols *symbols);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KymoSymbols, kymo_symbols_free)

/* The file that has the path now. It is read when first asked. Never NULL: a module that cannot be
 * read by then, or was replaced, has no functions. */
KymoModule *kymo_symbols_get_module(KymoSymbols *symbols, const char *path);
gboolean kymo_module_is_of_system(const KymoModule *module);

/* The address of the byte at `offset` in the file, or 0 if that is not loaded. */
guint64 kymo_module_address_at_offset(KymoModule *module, guint64 offset);
/* The function that covers `address`, or NULL. */
KymoFunction *kymo_module_find_function(KymoModule *module, guint64 address);
/* Each function in order of address, and then NULL. *cursor starts at 0. */
KymoFunction *kymo_module_next_function(KymoModule *module, guint *cursor);
/* Fills in the file and line where it is defined. The first call reads the debug information. */
void kymo_module_locate_function(KymoModule *module, KymoFunction *function);

/* How the code at an address leads to its caller. All zero where the file does not say. */
typedef struct {
    gboolean lacks_frame_pointer;
    gboolean has_return_offset;
    guint64 return_offset; /* of the return address, from the stack pointer */
} KymoFrameRule;

KymoFrameRule kymo_module_find_frame_rule(KymoModule *module, guint64 address);
