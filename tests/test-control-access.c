/* Who may reach a running program, and how: other users, stalled clients, other versions, ssh. */
#include "schema/checkpoints.h"
#include "tests/support/puppet.h"

#include <netinet/in.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

#define AS_USER(id, ...)                                                                      \
    KYMO_WORDS("setpriv", "--reuid=" id, "--regid=" id, "--clear-groups", "--pdeathsig=KILL", \
               __VA_ARGS__)
#define AS_OWNER(...) AS_USER("61001", __VA_ARGS__)
#define AS_STRANGER(...) AS_USER("61002", __VA_ARGS__)

static const KymoWireHeader other_version = {KYMO_WIRE_MARK, GUINT32_TO_LE(99), 0};

/* (transfer full) */
static char *find_socket(GSubprocess *puppet)
{
    g_autofree char *table = NULL;
    g_assert_true(g_file_get_contents("/proc/net/unix", &table, NULL, NULL));
    g_autofree char *pattern =
        g_strdup_printf(KYMO_SOCKET_PREFIX "\\d+-\\d+-%d-\\w+", kymo_test_pid(puppet));
    g_autoptr(GRegex) regex = g_regex_new(pattern, 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_assert_true(g_regex_match(regex, table, 0, &match));
    return g_match_info_fetch(match, 0);
}

static int connect_to(GSubprocess *puppet)
{
    g_autofree char *name = find_socket(puppet);
    int fd = kymo_wire_open_socket(name, FALSE);
    g_assert_no_errno(fd);
    return fd;
}

/* The socket itself refuses, whatever the client would have checked. */
static void assert_stranger_gets_no_answer(GSubprocess *puppet)
{
    g_autofree char *name = find_socket(puppet), *verb = NULL;
    g_assert_no_errno(seteuid(61002));
    int fd = kymo_wire_open_socket(name, FALSE);
    g_assert_no_errno(seteuid(0));
    kymo_wire_send(fd, "status", NULL, NULL);
    g_autoptr(GError) error = NULL;
    g_assert_null(kymo_wire_receive(fd, -1, &verb, &error));
    g_assert_error(error, G_FILE_ERROR, G_FILE_ERROR_PIPE);
    close(fd);
}

/* Other users may not be able to reach the build, or the case's folder. (transfer full) */
static char *copy_programs(void)
{
    char *folder = g_dir_make_tmp("kymo-users-XXXXXX", NULL);
    g_assert_no_errno(chmod(folder, 0777));
    kymo_test_run_quietly(KYMO_WORDS("install", "-t", folder, kymo_test_program("kymo"),
                                     kymo_test_program("kymo-recorder"),
                                     kymo_test_program("static-puppet")),
                          NULL);
    return folder;
}

static void test_only_the_owner_and_root(void)
{
    if (geteuid() != 0) {
        g_test_skip("only root can become other users");
        return;
    }
    umask(022);
    g_autofree char *folder = copy_programs();
    g_autofree char *kymo = g_build_filename(folder, "kymo", NULL);
    g_autofree char *trace = g_build_filename(folder, TRACE, NULL);
    g_autofree char *recorder = g_strconcat("KYMO_RECORDER=", folder, "/kymo-recorder", NULL);
    GSubprocess *puppet = kymo_test_start(AS_OWNER("env", "-C", folder, "./static-puppet"),
                                          KYMO_WORDS("KYMO_LISTEN=1", recorder));
    const char *pid = kymo_test_pid_text(puppet);
    g_autofree char *own = kymo_test_output(AS_OWNER(kymo, "ctl"), NULL);
    g_autofree char *roots = kymo_test_kymo_output("ctl");
    g_autofree char *strangers = kymo_test_output(AS_STRANGER(kymo, "ctl", "--format=json"), NULL);
    kymo_assert_contains(own, pid);
    kymo_assert_contains(roots, pid);
    g_assert_cmpstr(strangers, ==, "[]\n");

    g_free(kymo_test_output(AS_OWNER(kymo, "ctl", pid, "start", "-o", trace), NULL));
    kymo_test_ctl(puppet, "enable", "detail");
    g_autoptr(KymoTestRun) refused = kymo_test_run(AS_STRANGER(kymo, "ctl", pid, "stop"), NULL);
    kymo_assert_refused(refused, "it belongs to another user");
    assert_stranger_gets_no_answer(puppet);
    kymo_test_pull(puppet, "t");

    /* The spool, the recording and its log. */
    g_autofree char *readable =
        kymo_test_output(AS_STRANGER("env", "-C", folder, "find", ".", "-type", "f", "-readable",
                                     "!", "-executable"),
                         NULL);
    g_assert_cmpstr(readable, ==, "");
    kymo_test_dismiss(puppet);
    struct stat status;
    g_assert_no_errno(stat(trace, &status));
    g_assert_cmpint(status.st_mode & ACCESSPERMS, ==, 0644);
    kymo_assert_counts(trace, "core,1\ndetail,1\ninner,1\nleaf,1\nouter,1");
    kymo_test_run_quietly(KYMO_WORDS("rm", "-r", folder), NULL);
}

static void test_stalled_and_vanished_clients_hold_nothing_up(void)
{
    GSubprocess *puppet = kymo_test_start(PUPPET, KYMO_WORDS(TO_TRACE));
    kymo_test_pull(puppet, "m");
    int silent = connect_to(puppet), halfway = connect_to(puppet), deaf = connect_to(puppet),
        vanished = connect_to(puppet);
    g_assert_cmpint(write(halfway, KYMO_WIRE_MARK, 3), ==, 3);
    /* Its answer is far more than a socket holds. */
    kymo_wire_send(deaf, "pages", g_variant_new(KYMO_PAGES_REQUEST_TYPE, 1, 0, 0), NULL);
    kymo_wire_send(vanished, "snapshot", g_variant_new_bytestring(kymo_test_path("left.kymo")),
                   NULL);
    close(vanished);

    kymo_test_pull(puppet, "m");
    kymo_test_ctl(puppet, "disable", "many");
    kymo_test_pull(puppet, "m");
    kymo_test_await(kymo_test_count_files("left.kymo") == 1);
    int recorder = kymo_test_recorder();
    kymo_test_dismiss(puppet);
    kymo_assert_counts(TRACE, "many,40000");
    kymo_assert_no_losses(TRACE);

    g_autofree char *verb = NULL, *threads = g_strdup_printf("/proc/%d/fd/0", recorder);
    g_variant_unref(kymo_wire_receive(silent, -1, &verb, NULL));
    g_assert_cmpstr(verb, ==, "ended");
    kymo_test_await(!g_file_test(threads, G_FILE_TEST_EXISTS));
    close(silent);
    close(halfway);
    close(deaf);
}

static gboolean takes_a_client(GSubprocess *puppet)
{
    g_autoptr(KymoTestRun) run = kymo_test_kymo("ctl", kymo_test_pid_text(puppet), "list");
    return run->status == 0;
}

static void test_one_client_too_many_is_told_so(void)
{
    GSubprocess *puppet = kymo_test_start(PUPPET, LISTENING);
    g_autofree char *name = find_socket(puppet);
    int clients[256];
    for (gsize i = 0; i < G_N_ELEMENTS(clients); i++)
        g_assert_no_errno(clients[i] = kymo_wire_open_socket(name, FALSE));
    g_autoptr(KymoTestRun) refused = kymo_test_kymo("ctl", kymo_test_pid_text(puppet), "list");
    kymo_assert_refused(refused, "it has 256 clients already");
    for (gsize i = 0; i < G_N_ELEMENTS(clients); i++)
        close(clients[i]);
    kymo_test_await(takes_a_client(puppet));
    kymo_test_dismiss(puppet);
}

/* Returns how many checkpoints were tried in vain. */
static guint commit_often(sqlite3 *db, const KymoCheckpoints *checkpoints, int n_commits)
{
    guint n_held = 0;
    for (int i = 0; i < n_commits; i++) {
        int before = checkpoints->held_frames;
        g_assert_true(kymo_db_exec(db, "UPDATE t SET x = x + 1", NULL));
        n_held += checkpoints->held_frames > before;
    }
    return n_held;
}

static void test_stalled_reader_costs_few_checkpoints(void)
{
    const char *path = kymo_test_path("log.db");
    g_autoptr(sqlite3) db = kymo_db_open(path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, NULL);
    g_assert_true(kymo_db_exec(db,
                               "PRAGMA synchronous = OFF; PRAGMA journal_mode = WAL;"
                               "PRAGMA journal_size_limit = 0; CREATE TABLE t AS SELECT 0 AS x",
                               NULL));
    KymoCheckpoints checkpoints = {0};
    sqlite3_wal_hook(db, kymo_checkpoint_if_due, &checkpoints);
    g_autoptr(sqlite3) reader = kymo_db_open(path, SQLITE_OPEN_READONLY, NULL);
    g_assert_true(kymo_db_exec(reader, "BEGIN; SELECT * FROM t", NULL));
    guint n_held = commit_often(db, &checkpoints, 1024);
    g_assert_cmpuint(n_held, >, 0);
    g_assert_cmpuint(n_held, <, 20);
    gint64 held_bytes = kymo_test_file_size("log.db-wal");

    g_assert_true(kymo_db_exec(reader, "COMMIT", NULL));
    g_assert_cmpuint(commit_often(db, &checkpoints, 256), ==, 0);
    g_assert_cmpint(kymo_test_file_size("log.db-wal"), <, held_bytes / 2);
}

static gpointer answer_as_other_version(gpointer socket)
{
    for (int fd; (fd = accept(GPOINTER_TO_INT(socket), NULL, NULL)) >= 0; close(fd))
        send(fd, &other_version, sizeof other_version, MSG_NOSIGNAL);
    return NULL;
}

static void test_another_version_is_named(void)
{
    g_autofree char *pid = g_strdup_printf("%d", getpid());
    g_autofree char *name = g_strdup_printf(KYMO_SOCKET_PREFIX "%u-%" G_GUINT64_FORMAT "-%s-0",
                                            geteuid(), kymo_pid_namespace(), pid);
    int mock = kymo_wire_open_socket(name, TRUE);
    GThread *thread = g_thread_new("mock", answer_as_other_version, GINT_TO_POINTER(mock));
    g_autoptr(KymoTestRun) local = kymo_test_kymo("ctl", pid, "list");
    kymo_assert_refused(local, "another version of Kymo (control protocol 99 there");
    g_autofree char *all = kymo_test_kymo_output("ctl");
    kymo_assert_contains(all, "another version of Kymo");
    shutdown(mock, SHUT_RDWR);
    g_thread_join(thread);
    close(mock);

    g_assert_true(g_file_set_contents(kymo_test_path("answer"), (const char *)&other_version,
                                      sizeof other_version, NULL));
    g_autoptr(KymoTestRun) far = kymo_test_kymo("ctl", "--via", "sh -c 'echo Welcome; cat answer'");
    kymo_assert_refused(far, "another version of Kymo");
    g_autoptr(KymoTestRun) absent = kymo_test_kymo("ctl", "--via", "env PATH=/nowhere");
    kymo_assert_refused(absent, "No such file or directory");

    /* A recorder answers a client of another version in its own, so that the client can tell. */
    GSubprocess *puppet = kymo_test_start(PUPPET, LISTENING);
    int fd = connect_to(puppet);
    g_assert_cmpint(write(fd, &other_version, sizeof other_version), ==, sizeof other_version);
    g_autofree char *verb = NULL;
    g_variant_unref(kymo_wire_receive(fd, -1, &verb, NULL));
    g_assert_cmpstr(verb, ==, "failed");
    close(fd);
    kymo_test_dismiss(puppet);
}

static void end_with_test(gpointer unused)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

static int find_free_port(void)
{
    struct sockaddr_in address = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {0}};
    socklen_t size = sizeof address;
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    g_assert_no_errno(bind(fd, (struct sockaddr *)&address, size));
    g_assert_no_errno(getsockname(fd, (struct sockaddr *)&address, &size));
    close(fd);
    return ntohs(address.sin_port);
}

/* An OpenSSH server on loopback. *via is the command that reaches this build's `kymo` through it.
 */
static GPid start_sshd(char **via)
{
    int port = find_free_port();
    kymo_test_run_quietly(KYMO_WORDS("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", "key"),
                          NULL);
    const char *key = kymo_test_path("key");
    g_autofree char *settings = g_strdup_printf(
        "ListenAddress 127.0.0.1:%d\nHostKey %s\nAuthorizedKeysFile %s.pub\nPidFile %s\n"
        "StrictModes no\nUsePAM no\nPasswordAuthentication no\nLogLevel QUIET\n",
        port, key, key, kymo_test_path("sshd.pid"));
    kymo_test_write("sshd.conf", settings);
    if (geteuid() == 0) /* it insists on this, which its service would have made */
        g_assert_no_errno(g_mkdir_with_parents("/run/sshd", 0755));
    GPid server;
    g_assert_true(g_spawn_async(
        NULL, (char **)KYMO_WORDS("/usr/sbin/sshd", "-D", "-e", "-f", kymo_test_path("sshd.conf")),
        NULL, G_SPAWN_DO_NOT_REAP_CHILD, end_with_test, NULL, &server, NULL));
    kymo_test_await(kymo_test_count_files("sshd.pid") == 1);

    g_autofree char *bin = g_path_get_dirname(kymo_test_program("kymo"));
    *via = g_strdup_printf("ssh -F none -p %d -i %s -o BatchMode=yes -o IdentityAgent=none"
                           " -o KexAlgorithms=curve25519-sha256 -o StrictHostKeyChecking=accept-new"
                           " -o UserKnownHostsFile=%s 127.0.0.1 env PATH=%s",
                           port, key, kymo_test_path("hosts"), bin);
    return server;
}

static void follow_through(const char *via, GSubprocess *puppet)
{
    g_autoptr(KymoControl) control = kymo_test_attach(via, puppet);
    kymo_test_pull(puppet, "t");
    g_autoptr(KymoProgram) first = kymo_test_await_blocks(control, 10);
    g_assert_cmpstr(first->local_path, !=, first->recording);

    /* A reader that stays open sees each change, also of more than one answer holds. */
    g_autoptr(sqlite3) reader = kymo_db_open(first->local_path, SQLITE_OPEN_READONLY, NULL);
    g_autoptr(sqlite3_stmt) check = kymo_db_prepare(
        reader, "SELECT sum(blocks), (SELECT * FROM pragma_integrity_check) FROM threads", NULL);
    for (gint64 count = 20010; count <= 40010; count += 20000) {
        kymo_test_pull(puppet, "m");
        kymo_program_free(kymo_test_await_blocks(control, count));
        g_assert_true(kymo_db_step(check, NULL));
        g_assert_cmpint(sqlite3_column_int64(check, 0), >=, count);
        g_assert_cmpstr((const char *)sqlite3_column_text(check, 1), ==, "ok");
        sqlite3_reset(check);
    }
    g_assert_true(kymo_control_add_rule(control, KYMO_MODE_OFF_WITH_CHILDREN, "inner", NULL, NULL));
    kymo_test_pull(puppet, "t");
    kymo_test_dismiss(puppet);

    g_autoptr(KymoProgram) ended = kymo_control_refresh(control, NULL);
    g_assert_cmpint(ended->state, ==, KYMO_PROGRAM_ENDED);
    g_assert_cmpstr(ended->local_path, !=, ended->finished);
    kymo_assert_counts(ended->local_path, "core,2\ndetail,3\ninner,2\nleaf,2\nmany,40000\nouter,3");
    g_assert_false(g_file_test(first->local_path, G_FILE_TEST_EXISTS));
    g_clear_pointer(&control, kymo_control_free);
    g_assert_false(g_file_test(ended->local_path, G_FILE_TEST_EXISTS));
}

static void test_flags_and_live_data_cross_ssh(void)
{
    if (!kymo_test_has_tool("/usr/sbin/sshd") || !kymo_test_has_tool("ssh"))
        return;
    g_autofree char *via = NULL;
    GPid server = start_sshd(&via);
    GSubprocess *puppet = kymo_test_start(PUPPET, LISTENING);
    g_autofree char *all = kymo_test_kymo_output("ctl", "--via", via);
    kymo_assert_contains(all, kymo_test_pid_text(puppet));
    kymo_test_ctl(puppet, "--via", via, "start", "-o", TRACE);
    kymo_test_ctl(puppet, "--via", via, "enable", "det?il");
    kymo_test_pull(puppet, "t");
    kymo_test_ctl(puppet, "--via", via, "snapshot", "here.kymo");
    kymo_assert_counts("here.kymo", "core,1\ndetail,1\ninner,1\nleaf,1\nouter,1");
    g_assert_cmpuint(kymo_test_count_files("*snapshot*"), ==, 0);
    follow_through(via, puppet);

    kill(server, SIGTERM);
    waitpid(server, NULL, 0);
    g_autoptr(KymoTestRun) down = kymo_test_kymo("ctl", "--via", via);
    kymo_assert_refused(down, "Connection refused");
}

int main(int argc, char **argv)
{
    kymo_test_init_control(&argc, &argv);
    g_test_add_func("/access/only-the-owner-and-root", test_only_the_owner_and_root);
    g_test_add_func("/access/stalled-and-vanished-clients-hold-nothing-up",
                    test_stalled_and_vanished_clients_hold_nothing_up);
    g_test_add_func("/access/stalled-reader-costs-few-checkpoints",
                    test_stalled_reader_costs_few_checkpoints);
    g_test_add_func("/access/one-client-too-many-is-told-so", test_one_client_too_many_is_told_so);
    g_test_add_func("/access/another-version-is-named", test_another_version_is_named);
    g_test_add_func("/access/flags-and-live-data-cross-ssh", test_flags_and_live_data_cross_ssh);
    return g_test_run();
}
