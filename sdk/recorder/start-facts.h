/* What a trace says about its clocks and how it was asked for. */
#pragma once

#include "schema/writer.h"
#include "sdk/recorder/clock.h"
#include "sdk/recorder/settings.h"

/* meta are "KEY=VALUE" facts about the build. */
void kymo_describe_start(KymoWriter *writer, const KymoClock *clock, const KymoSettings *settings,
                         char *const *meta);
