/* The manual's links and examples, read from its Markdown. docs/contributing.md has the rules. */
#include "tests/manual/markdown.h"
#include "tests/support/installation.h"

#include <unistd.h>

/* Gives the target from the root. (transfer full) */
static char *check_link(const KymoManualPage *page, const char *link)
{
    g_auto(GStrv) parts = g_strsplit(link, "#", 2);
    g_autofree char *source = g_build_filename("/", page->path, NULL);
    g_autofree char *folder = g_path_get_dirname(source);
    g_autofree char *target = g_canonicalize_filename(*parts[0] ? parts[0] : source, folder);
    g_autofree char *file = g_strconcat(KYMO_TEST_SOURCE_ROOT, target, NULL);
    const KymoManualPage *target_page = kymo_manual_find_page(target + 1);
    if (!g_file_test(file, G_FILE_TEST_EXISTS) ||
        (parts[1] != NULL && !(target_page && kymo_manual_page_has_anchor(target_page, parts[1]))))
        g_test_fail_printf("%s: (%s) leads nowhere", page->path, link);
    return g_strdup(target + 1);
}

static void test_links_resolve_and_reach_everything(void)
{
    g_autoptr(GHashTable) reached = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const GPtrArray *pages = kymo_manual_get_pages();
    const KymoManualPage *index = kymo_manual_find_page("docs/README.md");
    for (guint i = 0; i < pages->len; i++) {
        const KymoManualPage *page = pages->pdata[i];
        g_auto(GStrv) links = kymo_find_all("\\]\\((?!https:)([^)]+)\\)", page->prose->str);
        for (char **link = links; *link != NULL; link++)
            g_hash_table_add(reached, check_link(page, *link));
        g_autofree char *entry = g_strdup_printf("](%s)", page->path + strlen("docs/"));
        if (!g_str_has_suffix(page->path, "README.md"))
            kymo_assert_contains(index->prose->str, entry);
    }

    g_autoptr(GDir) images = g_dir_open(KYMO_TEST_SOURCE_ROOT "/docs/images", 0, NULL);
    for (const char *name; (name = g_dir_read_name(images)) != NULL;) {
        g_autofree char *path = g_build_filename("docs/images", name, NULL);
        if (!g_hash_table_contains(reached, path))
            g_test_fail_printf("no page shows %s", path);
    }
}

/* An example that starts with an #include is a file, and any other is a function's body. */
static void compile(const char *language, const char *command, const char *headers_of_a_body)
{
    g_autoptr(GPtrArray) examples = kymo_manual_list_examples(language);
    for (guint i = 0; i < examples->len; i++) {
        const KymoExample *example = examples->pdata[i];
        gboolean is_file = g_str_has_prefix(example->code, "#include");
        g_autofree char *name = g_strdup_printf("%u.%s", i, language);
        g_autofree char *source =
            g_strdup_printf("%s%s\n#line %d \"%s\"\n%s%s", is_file ? "" : headers_of_a_body,
                            is_file ? "" : "void example(void) {", example->line, example->page,
                            example->code, is_file ? "" : "}\n");
        kymo_test_write(name, source);
    }
    g_autofree char *script =
        g_strdup_printf("%s -fsyntax-only -Wall -Wextra -Werror -I\"$0/include\""
                        " -include \"$0/tests/manual/context.h\" *.%s",
                        command, language);
    kymo_test_run_quietly(KYMO_WORDS("sh", "-c", script, KYMO_TEST_SOURCE_ROOT), NULL);
}

static void test_c_compiles(void)
{
    compile("c", "cc -std=c11", "#include <kymo/bench.h>\n#include <kymo/kymo.h>\n");
}

static void test_cpp_compiles(void)
{
    if (kymo_test_has_tool("clang++"))
        compile("cpp", "clang++ -std=c++17", "#include <xray/xray_log_interface.h>\n");
}

static const char *record_sample(void)
{
    return kymo_test_record("sample", KYMO_WORDS(kymo_test_program("manual-sample")));
}

static void test_queries_find_rows(void)
{
    const char *trace = record_sample();
    g_autoptr(GPtrArray) examples = kymo_manual_list_examples("sql");
    for (guint i = 0; i < examples->len; i++) {
        const KymoExample *example = examples->pdata[i];
        g_auto(GStrv) queries = g_strsplit(example->code, "\n\n", -1);
        for (char **query = queries; *query != NULL; query++) {
            g_autofree char *rows = kymo_test_query(trace, *query);
            if (*rows == '\0')
                g_test_fail_printf("%s: no rows from: %s", example->page, *query);
        }
    }
}

static void check_options(const char *page, char **words)
{
    g_autofree char *help = kymo_test_kymo_output("help", words[1]);
    for (char **word = words + 2; *word != NULL && !g_str_equal(*word, "--"); word++) {
        g_autofree char *listed = g_strdup_printf(" %s[ ,=]", *word);
        if (**word == '-' && (*word)[1] != '\0' && !g_regex_match_simple(listed, help, 0, 0))
            g_test_fail_printf("%s: kymo %s has no option %s", page, words[1], *word);
    }
}

/* These need a window, the reader's own programs or machines, or leave to use perf events. Those
 * about primes have a case of their own. */
#define CANNOT_RUN "^kymo (view|ctl|ab|recover)\\b|--(functions|perfstubs|samples|block)\\b|primes"

static void run_command(const char *page, const char *line, char **words, const char *sample)
{
    for (char **word = words + 2; *word != NULL; word++) {
        if (g_str_has_suffix(*word, ".kymo") && !strchr(*word, '*') && !g_str_equal(word[-1], "-o"))
            g_assert_true(link(sample, kymo_test_path(*word)) == 0 || errno == EEXIST);
    }
    g_auto(GStrv) halves = g_strsplit(line + strlen("kymo"), " -- ", 2);
    g_autofree char *script = g_strconcat("\"$0\"", halves[0], halves[1] ? " -- \"$1\"" : "", NULL);
    g_autoptr(KymoTestRun) run =
        kymo_test_run(KYMO_WORDS("sh", "-c", script, kymo_test_program("kymo"),
                                 kymo_test_program("manual-sample")),
                      NULL);
    if (run->status != 0)
        g_test_fail_printf("%s: %s: status %d: %s", page, line, run->status, run->err);
}

static void test_command_lines_run(void)
{
    const char *sample = record_sample();
    const char *maker = KYMO_TEST_SOURCE_ROOT "/tests/manual/make-inputs";
    kymo_test_run_quietly(
        KYMO_WORDS(maker, kymo_test_program("kymo"), kymo_test_program("manual-sample")), NULL);
    g_autoptr(GPtrArray) examples = kymo_manual_list_examples("sh");
    for (guint i = 0; i < examples->len; i++) {
        const KymoExample *example = examples->pdata[i];
        g_auto(GStrv) lines = kymo_find_all("^(kymo (?:.*\\\\\n)*.*)", example->code);
        for (char **line = lines; *line != NULL; line++) {
            g_auto(GStrv) words = NULL;
            g_assert_true(g_shell_parse_argv(*line, NULL, &words, NULL));
            if (g_regex_match_simple(CANNOT_RUN, *line, 0, 0))
                check_options(example->page, words);
            else
                run_command(example->page, *line, words, sample);
        }
    }
}

/* From its first line to its last, with an installed SDK, and pictures in place of the window. */
static void test_getting_started_runs(void)
{
    kymo_test_install_sdk("sdk-native", NULL);
    g_autoptr(GString) script =
        g_string_new("kymo() { [ \"$1\" != view ] || { shift; set -- render -o view.png \"$@\"; }; "
                     "\"$0\" \"$@\"; }\n"
                     "ln -s \"$PKG_CONFIG_PATH/../..\" sdk; export LD_LIBRARY_PATH=sdk/lib\n"
                     "alias pkg-config='pkg-config --define-variable=prefix=sdk'\n");
    const GPtrArray *examples = kymo_manual_find_page("docs/getting-started.md")->examples;
    for (guint i = 0; i < examples->len; i++) {
        const KymoExample *example = examples->pdata[i];
        if (g_str_equal(example->language, "c"))
            kymo_test_write("primes.c", example->code);
        else
            g_string_append(script, example->code);
    }
    g_autofree char *output =
        kymo_test_output(KYMO_WORDS("sh", "-ec", script->str, kymo_test_program("kymo")), NULL);
    kymo_assert_contains(output, "1229 primes\n");
    kymo_assert_query("runs/new.kymo", "SELECT max(value) FROM counters", "1229");
}

int main(int argc, char **argv)
{
    kymo_test_init_recording(&argc, &argv);
    g_test_add_func("/manual/links-resolve-and-reach-everything",
                    test_links_resolve_and_reach_everything);
    g_test_add_func("/manual/c-compiles", test_c_compiles);
    g_test_add_func("/manual/cpp-compiles", test_cpp_compiles);
    g_test_add_func("/manual/queries-find-rows", test_queries_find_rows);
    g_test_add_func("/manual/command-lines-run", test_command_lines_run);
    g_test_add_func("/manual/getting-started-runs", test_getting_started_runs);
    return g_test_run();
}
