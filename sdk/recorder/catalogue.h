/* Copies the spool's descriptors into the trace. */
#pragma once

#include "schema/writer.h"
#include "sdk/recorder/spool-file.h"

/* Zero it before the first use. */
typedef struct {
    guint32 *ids;    /* the trace's id for each of the spool's, or 0 */
    guint8 *is_call; /* by the spool's id: it is a traced function */
    guint32 newest;
    guint32 wait; /* the descriptor of waits, once there has been one */
} KymoCatalogue;

/* A descriptor in the spool. Its strings last for the visit. */
typedef struct {
    KymoSpooledDescriptor *spooled;
    guint32 key;                     /* its id in the spool */
    const char *raw_name, *raw_file; /* the bytes that the program gave */
    KymoDescriptor descriptor;
} KymoFoundDescriptor;

/* Visits those that came after *known, oldest first, and moves it on. */
typedef void (*KymoDescriptorVisitor)(const KymoFoundDescriptor *found, gpointer data);
void kymo_catalogue_walk(const KymoSpoolFile *spool, guint32 *known, KymoDescriptorVisitor visit,
                         gpointer data);

void kymo_catalogue_clear(KymoCatalogue *catalogue);

/* Adds those that are new. Every record that was published before this names a known one. */
void kymo_catalogue_update(KymoCatalogue *catalogue, const KymoSpoolFile *spool,
                           KymoWriter *writer);

void kymo_catalogue_add_wait(KymoCatalogue *catalogue, KymoWriter *writer);
