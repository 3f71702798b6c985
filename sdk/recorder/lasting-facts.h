/* A process tells some facts only once. They are kept for each later trace that it is in. */
#pragma once

#include "sdk/recorder/intake.h"

/* Does nothing with a fact of another kind. Workers may call it. */
void kymo_keep_lasting_fact(KymoIntake *intake, KymoClient *client, const KymoParsedFact *fact);

void kymo_replay_lasting_facts(KymoIntake *intake, const KymoClient *client);
