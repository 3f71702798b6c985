/* The table `resume`: how far the recorder has got, committed along with the records. */
#pragma once

#include "sdk/recorder/intake.h"

typedef enum { KYMO_RESUME_CLOCK, KYMO_RESUME_CLIENT, KYMO_RESUME_FEED } KymoResumeKind;

void kymo_resume_save(const KymoIntake *intake, KymoResumeKind kind, guint32 id, const void *state,
                      gsize size);
void kymo_resume_forget(const KymoIntake *intake, KymoResumeKind kind, guint32 id);

/* NULL unless this is a recovery, and it was saved. (transfer full) */
GBytes *kymo_resume_dup(const KymoIntake *intake, KymoResumeKind kind, guint32 id);

/* The same for a state of known size. */
gboolean kymo_resume_load(const KymoIntake *intake, KymoResumeKind kind, guint32 id, void *state,
                          gsize size);
