/* The bar of a running program: what it is doing, and the buttons that record it. It is hidden
 * without one. Signals: "file-wanted" with the path of the program's trace and whether that is the
 * one shown, now finished; and "program-changed" when there is another program, or none. */
#pragma once

#include <adwaita.h>

#include "viewer/ui/document.h"

#define KYMO_TYPE_LIVE_BAR (kymo_live_bar_get_type())
G_DECLARE_FINAL_TYPE(KymoLiveBar, kymo_live_bar, KYMO, LIVE_BAR, GtkBox)

/* Gives the window the actions "live". The flap's bin is for the switches, and waiting stands in
 * for the trace while there is none. */
void kymo_live_bar_set_up(KymoLiveBar *self, AdwFlap *flap, AdwStatusPage *waiting);

/* Takes target. */
void kymo_live_bar_open(KymoLiveBar *self, KymoTarget *target);

/* Lets the user choose a program. via may be NULL. */
void kymo_live_bar_choose(KymoLiveBar *self, const char *via, gboolean launches);

/* Unless the document is the program's trace, the bar lets go of the program. It may be NULL. */
void kymo_live_bar_set_document(KymoLiveBar *self, KymoDocument *document);

void kymo_live_bar_make_room(KymoLiveBar *self, gboolean has_room_for_switches);

/* Or NULL. (transfer none) */
KymoLive *kymo_live_bar_get_live(KymoLiveBar *self);
