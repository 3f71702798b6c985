/* What a trace says of a process as a whole: its start, its losses and its end. */
#pragma once

#include "sdk/recorder/intake.h"

void kymo_client_write_start(KymoIntake *intake, KymoClient *client);
void kymo_client_write_end(KymoIntake *intake, KymoClient *client, KymoDraft *draft);

/* To be taken off its counter in the spool once it is committed. */
typedef struct {
    _Atomic uint64_t *counter;
    guint64 count;
} KymoNotedLoss;

/* Adds a KymoNotedLoss to noted for each row that it writes. */
void kymo_client_write_losses(KymoIntake *intake, const KymoClient *client, gint64 now_ns,
                              GArray *noted);
