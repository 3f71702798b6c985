/* Where a new trace goes. It is written as FILE.recording-XXXXXX and renamed when it is finished,
 * so that nothing is harmed before then. For a network folder it is written locally and copied. */
#pragma once

#include <glib.h>

#define KYMO_RECORDING_INFIX ".recording-"

/* The absolute path behind any symbolic link. The file need not exist. (transfer full) */
char *kymo_destination_real_path(const char *path, GError **error);

/* The same, if a trace may go there. (transfer full) */
char *kymo_destination_resolve(const char *path, GError **error);

/* Makes an empty file for the recording. If lock is not NULL, it gets a descriptor that holds the
 * file's lock, which says that the recording is in use. (transfer full) */
char *kymo_destination_make_recording(const char *output, int *lock, GError **error);

/* Makes an empty file in output's own folder, for a copy that will take its name. (transfer full)
 */
char *kymo_destination_make_beside(const char *output, GError **error);

/* The lock of an existing recording, or -1: with G_FILE_ERROR_AGAIN if it is in use. Keep it open
 * for as long as SQLite has the file open, since closing it drops SQLite's locks too. */
int kymo_destination_lock_recording(const char *recording, GError **error);

typedef enum {
    KYMO_RECORDING_LEFT, /* nobody has it, or it has been moved */
    KYMO_RECORDING_RUNNING,
    KYMO_RECORDING_FINISHING
} KymoRecordingState;

/* Tells readers that the trace is worth waiting for. It holds until the lock is closed. */
void kymo_destination_mark_finishing(int lock);

KymoRecordingState kymo_destination_get_state(const char *recording);

/* The name that a recording was made for, or NULL if it is not named like one. (transfer full) */
char *kymo_destination_of_recording(const char *recording);

/* Moves a sealed recording. A trace that is in the way becomes FILE.old. */
gboolean kymo_destination_publish(const char *recording, const char *output, GError **error);

void kymo_destination_remove_recording(const char *recording);
void kymo_destination_remove_log(const char *recording);

/* Sets a G_FILE_ERROR that names the file, and returns FALSE. */
gboolean kymo_fail_with_errno(GError **error, const char *path, int code);
