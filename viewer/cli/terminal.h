/* Text from traces and users, made safe to show: no control character reaches a terminal. */
#pragma once

#include <glib.h>
#include <stdio.h>

/* Valid UTF-8, with escapes such as \n and \x1b for control characters. (transfer full) */
char *kymo_printable(const char *text);

/* How many columns printable text fills. */
gsize kymo_printable_width(const char *text);

/* Prints exactly one line, whatever the arguments hold. */
void kymo_print_line(FILE *stream, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Writes text to stdout as it is, and empties it. */
void kymo_stdout_drain(GString *text);

/* FALSE if anything written to stdout so far did not arrive. */
gboolean kymo_stdout_flush(GError **error);
