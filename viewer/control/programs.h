/* Finds the recorders on this machine that this user may control. */
#pragma once

#include "viewer/control/link.h"

/* An array of KYMO_STATUS_TYPE. */
GVariant *kymo_find_programs(KymoLink *link, GError **error);

/* Connects link to the recorder of a process, and returns its status. (transfer full) */
GVariant *kymo_find_program(KymoLink *link, int pid, GError **error);
