/* Turns the addresses of sampled call stacks into descriptors of functions. */
#pragma once

#include "schema/writer.h"

typedef struct KymoStacks KymoStacks;

KymoStacks *kymo_stacks_new(KymoWriter *writer);
void kymo_stacks_free(KymoStacks *self);

/* The code that one process has mapped. Copy it with g_array_copy(). (transfer full) */
GArray *kymo_mappings_new(void);
/* It replaces whatever was mapped there. */
void kymo_stacks_add_mapping(KymoStacks *self, GArray *mappings, guint64 start, guint64 size,
                             guint64 offset, const char *path);
/* Adds what a running process has mapped so far. */
void kymo_stacks_read_mappings(KymoStacks *self, GArray *mappings, int pid);

typedef struct {
    const guint64 *chain; /* where it was, then the return addresses that frame pointers led to */
    gsize n_chain;
    const guint64 *top; /* the stack, from its pointer up */
    gsize n_top;
    gboolean is_in_kernel;
} KymoRawStack;

/* The descriptors as guint32, innermost first; at least one. They last until the next call. */
const GArray *kymo_stacks_name(KymoStacks *self, const GArray *mappings, const KymoRawStack *raw);

/* Says in the trace how many stacks lack callers so far, if that is enough to mislead. */
void kymo_stacks_note_gaps(KymoStacks *self);
