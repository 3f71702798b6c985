/* Control messages, between `kymo` and a recorder and between two `kymo`s over a --via command.
 * Each is a verb and a GVariant. A request is answered by "done" or "failed"; a recorder that ends
 * says "ended" unasked. */
#pragma once

#include <glib.h>

/* Counts up when any message changes. The header that carries it never does. */
enum { KYMO_WIRE_VERSION = 1 };

typedef struct {
    char mark[4];
    guint32 version, size; /* little-endian, as the body is */
} KymoWireHeader;

#define KYMO_WIRE_MARK "\0KYM"

/* A recorder's socket has no file. Its name is this, then UID-PID_NAMESPACE-PID-RANDOM. */
#define KYMO_SOCKET_PREFIX "kymo-control-"

typedef enum {
    KYMO_PROGRAM_LISTENING, /* there is no open trace */
    KYMO_PROGRAM_RECORDING,
    KYMO_PROGRAM_PAUSED,
    KYMO_PROGRAM_ENDED,
    KYMO_PROGRAM_UNREACHABLE, /* only in a list of programs; its failure says why */
} KymoProgramState;

/* pid, name, every pid that names it, processes, state, trace, now_ns, recording, output,
 * finished, failure, flags: as in KymoProgram, with empty strings for none. */
#define KYMO_STATUS_TYPE "(iayaiuuuxayayayayu)"
#define KYMO_STATUS_FORMAT "(i^ay@aiuuux^ay^ay^ay^ayu)"
enum { KYMO_STATUS_PIDS = 2 };

/* key, id, kind, name, file, line, color, mode */
#define KYMO_DESCRIPTOR_TYPE "(uuussiiu)"

/* The request is the trace, the commit that the asker has, and the first page to look at. The
 * answer is the commit, the page to go on from or 0, the bytes of a page, the number of pages,
 * the numbers of those that changed, and their bytes. */
#define KYMO_PAGES_REQUEST_TYPE "(uuu)"
#define KYMO_PAGES_TYPE "(uuuuauay)"

/* Sinks body, which may be NULL. Raises no signal on a socket. */
gboolean kymo_wire_send(int fd, const char *verb, GVariant *body, GError **error);

/* Returns the body. timeout_ms, or -1, is for each wait. The end of the stream is
 * G_FILE_ERROR_PIPE, and another version KYMO_ERROR_NEWER_FORMAT. (transfer full) */
GVariant *kymo_wire_receive(int fd, int timeout_ms, char **verb, GError **error);

/* Answers with the error if there is one. Sinks body. */
gboolean kymo_wire_answer(int fd, GVariant *body, const GError *error);

/* Sets error from the body of "failed". */
void kymo_wire_take_failure(GVariant *body, GError **error);

gboolean kymo_wire_check(GVariant *body, const char *type, GError **error);

/* Binds or connects a new socket. Returns it, or -1 with errno set. */
int kymo_wire_open_socket(const char *name, gboolean binds);

/* Of the process at the other end, or -1. */
uid_t kymo_wire_get_peer(int fd);

/* This process's, or 0 if it is not known. */
guint64 kymo_pid_namespace(void);
