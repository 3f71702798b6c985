/* The small text files of /proc and /sys. */
#pragma once

#include <glib.h>

/* The first page of a file, without the white space around it, or NULL. The kernel makes these
 * files as they are read, so this costs the same on any number of cores. (transfer full) */
char *kymo_kernel_file_read(const char *path);

/* The value on the first line of text that reads "name : value", or NULL. (transfer full) */
char *kymo_kernel_file_field(const char *text, const char *name);

/* The fields of a task's stat file from its state on, or NULL. name may be NULL. (transfer full) */
GStrv kymo_kernel_file_stat(const char *path, char **name);
