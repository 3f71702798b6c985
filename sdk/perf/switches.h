#pragma once

/* Tells a trace that this process has just entered what kymo_set_switches() was last told. */
void kymo_switches_send_wish(void);
