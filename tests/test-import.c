/* Importing as a whole: what is recognised, what is left behind, and folded stacks. */
#include "tests/support/support.h"
#include "viewer/formats/import.h"

#include <fcntl.h>
#include <gio/gio.h>
#include <sys/stat.h>
#include <unistd.h>

#define EVENT "{\"ph\":\"X\",\"name\":\"work\",\"ts\":5,\"dur\":2}"

static void assert_folder_has(const char *names)
{
    g_autofree char *listing = kymo_test_output(KYMO_WORDS("ls", "-A"), NULL);
    g_assert_cmpstr(listing, ==, names);
}

static GString *many_events(guint count)
{
    GString *text = g_string_new("[");
    for (guint i = 0; i < count; i++)
        g_string_append_printf(text, "{\"ph\":\"X\",\"name\":\"work\",\"ts\":%u,\"dur\":1},\n", i);
    return text;
}

static void test_commands_take_a_file_directly(void)
{
    kymo_test_write("a.json", "[" EVENT "]");
    g_free(kymo_test_script(
        "gzip -c a.json >b.kymo; ln -s a.json link; export TMPDIR=$PWD;"
        "$0 info b.kymo; $0 report link; $0 compare a.json b.kymo; $0 render b.kymo -o a.svg;"
        "$0 merge -o both a.json b.kymo; cat b.kymo | $0 import /dev/stdin -o saved"));
    kymo_assert_query("saved", "SELECT name, ts, dur FROM blocks", "work,0,2000");
    kymo_assert_query("both", "SELECT count(*) FROM blocks", "2");
    assert_folder_has("a.json\na.svg\nb.kymo\nboth\nlink\nsaved\n");
}

static void test_bad_files_are_refused(void)
{
    static const char *const files[][2] = {
        {"Dear reader,\nsee page 7\nand then stop.\n", "in: not a Kymo trace, nor of a format"},
        {"{\"name\":\"package\"}", "nor JSON of a kind"},
        {"[{\"name\":\"row\"}]", "nor JSON of a kind"},
        {"[" EVENT ",\n\n{\"ph\" \"X\"}]", "in: not valid JSON in line 3"},
        {"[" EVENT "] trailing", "not valid JSON in line 1"},
        {"\xff\xfe[", "UTF-16"},
        {"\x1f\x8b\x08\x01 not deflated at all", "gzip data is damaged"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(files); i++) {
        kymo_test_write("in", files[i][0]);
        g_autoptr(KymoTestRun) run = kymo_test_kymo("import", "in", "-o", "out");
        kymo_assert_refused(run, files[i][1]);
    }
    kymo_test_write("in", "[" EVENT "]");
    g_autoptr(KymoTestRun) onto_itself = kymo_test_kymo("import", "in", "-o", "in");
    kymo_assert_refused(onto_itself, "will not replace");
    assert_folder_has("in\n");
}

static void test_cut_gzip_keeps_what_is_whole(void)
{
    g_autoptr(GString) text = many_events(5000);
    kymo_test_write("in", text->str);
    g_free(kymo_test_script("gzip -c in | head -c 6000 >cut"));
    g_autoptr(KymoTestRun) run = kymo_test_kymo("import", "cut", "-o", "out");
    g_assert_cmpint(run->status, ==, 0);
    kymo_assert_contains(run->err, "1 record was lost: the file is cut off");
    kymo_assert_query("out", "SELECT count(*) > 1000, count(*) = max(ts) / 1000 + 1 FROM blocks",
                      "1,1");
}

static void test_huge_texts_are_cut_and_counted(void)
{
    g_autofree char *huge = g_strnfill(1 << 20, 'x');
    g_autofree char *text = g_strdup_printf(
        "{\"before\":\"%s\",\"traceEvents\":[{\"args\":{\"a\":\"%s\\n\",\"b\":1},\"ph\":\"X\","
        "\"ts\":0}]}",
        huge, huge);
    kymo_test_write("in", text);
    kymo_assert_query("in", "SELECT key, length(value), (SELECT sum(count) FROM losses) FROM args",
                      "a,65536,2\nb,1,2");
}

static void test_names_past_the_limit_become_labels(void)
{
    g_autofree char *padding = g_strnfill(60000, 'x');
    g_autoptr(GString) text = g_string_new("[");
    for (int i = 0; i < 160; i++)
        g_string_append_printf(text, "{\"ph\":\"%c\",\"name\":\"%d%s\",\"id\":1,\"ts\":%d},",
                               "be"[i % 2], i / 2, padding, i);
    kymo_test_write("in", text->str);
    kymo_assert_query("in",
                      "SELECT count(*), sum(dur = 1000), sum(name = '(other names)') > 0,"
                      " sum(length(ifnull(text, name)) > 60000) FROM spans",
                      "80,80,1,80");
}

typedef struct {
    double last, stop_at;
} Watch;

static gboolean watch_progress(double fraction, gpointer data)
{
    Watch *watch = data;
    g_assert_cmpfloat(fraction, >=, watch->last);
    watch->last = fraction;
    return fraction < watch->stop_at;
}

static guint count_open_files(void)
{
    g_autoptr(GDir) files = g_dir_open("/proc/self/fd", 0, NULL);
    guint count = 0;
    while (g_dir_read_name(files) != NULL)
        count++;
    return count;
}

/* Once while reading, and once while writing. */
static void test_cancelling_leaves_nothing(void)
{
    g_autoptr(GString) text = many_events(90000);
    kymo_test_write("in", text->str);
    guint n_open = count_open_files();
    for (int i = 0; i < 2; i++) {
        g_autoptr(GError) error = NULL;
        Watch watch = {.stop_at = i == 0 ? 0.3 : 0.8};
        kymo_import(kymo_test_path("in"), kymo_test_path("out"), watch_progress, &watch, &error);
        g_assert_error(error, KYMO_ERROR, KYMO_ERROR_CANCELLED);
        g_assert_cmpuint(count_open_files(), ==, n_open);
    }
    assert_folder_has("in\n");
}

/* The pipe takes all of this only as the import reads it, and then keeps that waiting. */
static void test_killing_leaves_nothing(void)
{
    g_autoptr(GString) text = many_events(150000);
    g_assert_cmpint(mkfifo(kymo_test_path("in"), 0600), ==, 0);
    g_autofree char *setting = g_strconcat("TMPDIR=", kymo_test_folder(), NULL);
    g_autoptr(GSubprocess) kymo =
        g_subprocess_new(0, NULL, "env", setting, kymo_test_program("kymo"), "import",
                         kymo_test_path("in"), "-o", kymo_test_path("out"), NULL);
    int fd = open(kymo_test_path("in"), O_WRONLY | O_CLOEXEC);
    g_assert_cmpint(write(fd, text->str, text->len), ==, text->len);
    g_subprocess_force_exit(kymo);
    g_subprocess_wait(kymo, NULL, NULL);
    close(fd);
    assert_folder_has("in\n");
}

static void assert_report(const char *stacks, const char *rows)
{
    kymo_test_write("in", stacks);
    g_autofree char *report = kymo_test_kymo_output("report", "--format", "csv", "in");
    g_autofree char *expected = g_strconcat("name,count,total_ns,self_ns,unit\n", rows, NULL);
    g_assert_cmpstr(report, ==, expected);
}

static void test_folded_stacks_are_weights(void)
{
    assert_report("# made in 2020\r\n[a];b c;[a] 2\r\njunk\r\n\r\n[a];b c 3\r\n[a];b c\t1",
                  "[a],2,6,2,samples\nb c,1,6,4,samples\n");
    kymo_assert_query("in", "SELECT count FROM losses", "2");
    assert_report("a;job 1 0.1\na;job 1 0.2\na 2.5e-3\n",
                  "a,1,0.3025,0.0025,samples\njob 1,1,0.3,0.3,samples\n");
    assert_report("a;b 1 5\na 7 2\n", "a,1,7,2,samples\nb,1,5,5,samples\n");
    kymo_test_write("fractions", "a 1.5\n");
    g_autofree char *change =
        kymo_test_kymo_output("compare", "--format", "json", "fractions", "in");
    kymo_assert_contains(change, "\"base_total_ns\": 1.5,");
    kymo_assert_contains(change, "\"new_total_ns\": 7,");
    kymo_test_write("in", "a;x 0\nb 1\na;y 0\n");
    kymo_assert_query("in", "SELECT name, depth FROM blocks", "a,0\nx,1\ny,1\nb,0");
    g_autoptr(KymoTestRun) run =
        kymo_test_kymo("render", "--view", "timeline", "in", "-o", "a.svg");
    kymo_assert_refused(run, "weights and no times");
}

int main(int argc, char **argv)
{
    kymo_test_init(&argc, &argv);
    g_test_add_func("/import/commands-take-a-file-directly", test_commands_take_a_file_directly);
    g_test_add_func("/import/bad-files-are-refused", test_bad_files_are_refused);
    g_test_add_func("/import/cut-gzip-keeps-what-is-whole", test_cut_gzip_keeps_what_is_whole);
    g_test_add_func("/import/huge-texts-are-cut-and-counted", test_huge_texts_are_cut_and_counted);
    g_test_add_func("/import/names-past-the-limit-become-labels",
                    test_names_past_the_limit_become_labels);
    g_test_add_func("/import/cancelling-leaves-nothing", test_cancelling_leaves_nothing);
    g_test_add_func("/import/killing-leaves-nothing", test_killing_leaves_nothing);
    g_test_add_func("/import/folded-stacks-are-weights", test_folded_stacks_are_weights);
    return g_test_run();
}
