/* The viewer's window: one trace, or two and their comparison. */
#pragma once

#include <adwaita.h>

#define KYMO_TYPE_WINDOW (kymo_window_get_type())
G_DECLARE_FINAL_TYPE(KymoWindow, kymo_window, KYMO, WINDOW, AdwApplicationWindow)

/* One trace, or the base and the new one. If it fails, what is open stays open. */
void kymo_window_open(KymoWindow *self, GFile *const *files, guint n_files);

/* Shows a running program, or with a pid of 0 lets the user choose one. via may be NULL. */
void kymo_window_attach(KymoWindow *self, const char *via, int pid);
