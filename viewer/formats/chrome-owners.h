/* The processes and threads of a Chrome trace, whose ids are any numbers or texts. */
#pragma once

#include "viewer/formats/importer.h"

typedef struct {
    guint32 process, thread; /* the importer's */
    /* The last whole slice, and how many more came after their children than before them. */
    gint64 start_ns, end_ns, n_after_children;
} KymoChromeThread;

typedef struct KymoChromeOwners KymoChromeOwners;

KymoChromeOwners *kymo_chrome_owners_new(KymoImporter *importer);
void kymo_chrome_owners_free(KymoChromeOwners *owners);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KymoChromeOwners, kymo_chrome_owners_free)

/* Either id may be NULL. Returns NULL, and counts a loss, if there are too many threads. */
KymoChromeThread *kymo_chrome_find_thread(KymoChromeOwners *owners, const char *pid,
                                          const char *tid);
