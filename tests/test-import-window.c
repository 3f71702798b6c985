/* Files of other formats in the real viewer. */
#include "tests/support/desktop.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* A pipe keeps the import going for as long as the test likes. */
static void test_import_can_be_cancelled(KymoDesktop *desktop, gconstpointer data)
{
    if (!kymo_desktop_start(desktop, 1200, 700))
        return;
    const char *path = kymo_test_path("slow.json");
    g_assert_true(g_file_set_contents(path, "main;parse 1234.5\n", -1, NULL));
    kymo_desktop_view(desktop, KYMO_WORDS("slow.json"));
    kymo_desktop_await(desktop, "label", "1234.5");
    g_assert_false(kymo_desktop_shows(desktop, NULL, "Timeline"));

    g_assert_true(unlink(path) == 0 && mkfifo(path, 0600) == 0);
    kymo_xdotool(desktop, "key", "F5");
    g_autoptr(GString) text = g_string_new("[");
    while (text->len < 2 << 20)
        g_string_append(text, "{\"ph\":\"i\",\"ts\":1},");
    int fd = open(path, O_WRONLY | O_CLOEXEC);
    g_assert_cmpint(write(fd, text->str, text->len), ==, text->len);
    kymo_desktop_click(desktop, "button", "*Cancel");
    KYMO_AWAIT(!kymo_desktop_shows(desktop, NULL, "*Cancel"));

    /* The import lets go of the pipe, and what was open stays. */
    signal(SIGPIPE, SIG_IGN);
    KYMO_AWAIT(write(fd, text->str + 1, text->len - 1) < 0);
    close(fd);
    kymo_desktop_await(desktop, "label", "1234.5");
    kymo_desktop_close_viewer(desktop);
}

int main(int argc, char **argv)
{
    kymo_test_init(&argc, &argv);
    kymo_desktop_add("/import-window/import-can-be-cancelled", NULL, test_import_can_be_cancelled);
    return g_test_run();
}
