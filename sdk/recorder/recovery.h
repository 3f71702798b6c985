/* Finishing recordings whose recorder could not. */
#pragma once

#include "sdk/recorder/clients.h"

/* Takes what is left in the spool, if there is one, and finishes and seals the recording. If
 * discard is not NULL, the spool's records are counted as lost for that reason instead. */
gboolean kymo_complete_recording(const char *recording, KymoSpoolFile *spool, KymoClients *clients,
                                 const char *discard, GError **error);

/* `kymo recover`: path is a trace's name, or a recording's. Prints what it did. */
gboolean kymo_recover(const char *path, GError **error);

/* Recovers and removes this user's spools in the folder that have neither recorder nor program. */
void kymo_sweep_spools(const char *folder);
