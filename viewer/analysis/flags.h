/* Descriptors' switches as a flags file, for KYMO_FLAGS or kymo record --flags. */
#pragma once

#include "viewer/analysis/switches.h"

/* A rule for every descriptor that a program can switch. (transfer full) */
char *kymo_flags_format(const KymoSwitches *switches);
