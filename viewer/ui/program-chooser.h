/* A dialog that lists the programs that can be controlled, or takes a command to launch. Signal:
 * "chosen", with a KymoTarget for its one handler to take. */
#pragma once

#include <adwaita.h>

#define KYMO_TYPE_PROGRAM_CHOOSER (kymo_program_chooser_get_type())
G_DECLARE_FINAL_TYPE(KymoProgramChooser, kymo_program_chooser, KYMO, PROGRAM_CHOOSER, AdwWindow)

/* via may be NULL. */
GtkWindow *kymo_program_chooser_new(GtkWindow *parent, const char *via, gboolean launches);
