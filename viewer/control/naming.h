/* How the command line and the window name programs. */
#pragma once

#include <glib.h>

/* 0 unless text is a pid. */
int kymo_parse_pid(const char *text);

#define KYMO_VIA_HELP "Watch a program on the machine that this command reaches, such as 'ssh HOST'"

/* The viewer's lone operand is a pid if it is a number and no file has that name; else *pid is 0.
 * operands and via may be NULL. */
gboolean kymo_operands_find_pid(char *const *operands, const char *via, int *pid, GError **error);

/* Another of Kymo's programs: beside this one when installed, in the next folder in the build
 * tree, or else in PATH. NULL if there is none. (transfer full) */
char *kymo_find_sibling(const char *name, const char *build_folder);
