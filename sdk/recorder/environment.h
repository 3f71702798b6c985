/* Facts about the machine, the program and its build. None holds a user name, a host name or an
 * environment variable. What cannot be found out is left out. */
#pragma once

#include <glib.h>

typedef void (*KymoFactSink)(const char *section, const char *key, const char *value,
                             gpointer data);

/* CPU, cores, governor, memory, kernel and load. */
void kymo_environment_of_machine(KymoFactSink sink, gpointer data);

/* The CPU affinity and cgroup limits of a process that is still running. */
void kymo_environment_of_process(int pid, KymoFactSink sink, gpointer data);

/* The build id of an ELF file; of the main program also its compiler and flags. */
void kymo_environment_of_module(const char *path, gboolean is_program, KymoFactSink sink,
                                gpointer data);

/* The commit of the working folder and whether it is dirty, asked of git in the background. */
typedef struct KymoFolderInquiry KymoFolderInquiry;

/* NULL when there is nothing to ask. */
KymoFolderInquiry *kymo_folder_inquiry_start(void);

/* Waits for at most timeout_ms. TRUE once everything has gone to sink. */
gboolean kymo_folder_inquiry_collect(KymoFolderInquiry *inquiry, int timeout_ms, KymoFactSink sink,
                                     gpointer data);
void kymo_folder_inquiry_free(KymoFolderInquiry *inquiry);

/* text with "~" for each home folder in it, since those hold user names. (transfer full) */
char *kymo_environment_hide_homes(const char *text);
