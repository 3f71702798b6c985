#include "sdk/recorder/cgroup.h"
#include "sdk/recorder/environment.h"
#include "tests/support/support.h"

#include <glib/gstdio.h>
#include <math.h>
#include <sched.h>
#include <unistd.h>

/* Facts are gathered as lines of "section/key=value". */
static void gather(const char *section, const char *key, const char *value, gpointer facts)
{
    g_string_append_printf(facts, "%s/%s=%s\n", section, key, value);
}

static void test_machine(void)
{
    g_autoptr(GString) facts = g_string_new(NULL);
    kymo_environment_of_machine(gather, facts);
    g_autofree char *cores = kymo_test_output(KYMO_WORDS("getconf", "_NPROCESSORS_ONLN"), NULL);
    g_autofree char *kernel = kymo_test_output(KYMO_WORDS("uname", "-sr"), NULL);
    g_autofree char *cores_fact = g_strconcat("cpu/cores=", cores, NULL);
    g_autofree char *kernel_fact = g_strconcat("system/kernel=", kernel, NULL);
    kymo_assert_contains(facts->str, cores_fact);
    kymo_assert_contains(facts->str, kernel_fact);
    kymo_assert_contains(facts->str, "cpu/model=");
    kymo_assert_contains(facts->str, "memory/total=");
    kymo_assert_contains(facts->str, "system/load=");
}

static void test_affinity(void)
{
    cpu_set_t before, one;
    int cpu = sched_getcpu();
    CPU_ZERO(&one);
    CPU_SET(cpu, &one);
    g_assert_no_errno(sched_getaffinity(0, sizeof before, &before));
    g_assert_no_errno(sched_setaffinity(0, sizeof one, &one));
    g_autoptr(GString) facts = g_string_new(NULL);
    kymo_environment_of_process(getpid(), gather, facts);
    g_assert_no_errno(sched_setaffinity(0, sizeof before, &before));

    g_autofree char *expected = g_strdup_printf("process/cpu affinity=%d\n", cpu);
    kymo_assert_contains(facts->str, expected);
}

static void test_cgroup_v2_takes_the_tightest(void)
{
    kymo_test_write("my tree/a/cpu.max", "150000 100000\n");
    kymo_test_write("my tree/a/memory.max", "max\n");
    kymo_test_write("my tree/a/b/cpu.max", "max 100000\n");
    kymo_test_write("my tree/a/b/memory.max", "4096\n");
    kymo_test_write("my tree/a/b/c/cpu.max", "200000 50000\n");
    kymo_test_write("my tree/a/b/c/memory.max", "8192\n");
    g_autofree char *mounts = g_strdup_printf(
        "30 1 0:2 / %s/my\\040tree rw shared:4 - cgroup2 cgroup2 rw\n", kymo_test_folder());

    KymoCgroupLimits limits = kymo_cgroup_limits("0::/a/b/c\n", mounts);
    g_assert_cmpfloat(limits.cpus, ==, 1.5);
    g_assert_cmpfloat(limits.memory_bytes, ==, 4096);
    limits = kymo_cgroup_limits("0::/other\n", mounts);
    g_assert_true(isinf(limits.cpus) && isinf(limits.memory_bytes));
}

static void test_cgroup_v1_in_a_container(void)
{
    kymo_test_write("cpu/cpu.cfs_quota_us", "50000\n");
    kymo_test_write("cpu/cpu.cfs_period_us", "100000\n");
    kymo_test_write("cpu/job/cpu.cfs_quota_us", "-1\n");
    kymo_test_write("cpu/job/cpu.cfs_period_us", "100000\n");
    kymo_test_write("memory/memory.limit_in_bytes", "9223372036854771712\n");
    g_autofree char *mounts =
        g_strdup_printf("30 1 0:2 /box %s/cpu rw - cgroup cgroup rw,cpu,cpuacct\n"
                        "31 1 0:3 /box %s/memory rw - cgroup cgroup rw,memory\n",
                        kymo_test_folder(), kymo_test_folder());

    KymoCgroupLimits limits =
        kymo_cgroup_limits("5:cpuset:/\n4:cpu,cpuacct:/box/job\n3:memory:/box\n", mounts);
    g_assert_cmpfloat(limits.cpus, ==, 0.5);
    g_assert_true(isinf(limits.memory_bytes));
    g_assert_true(isinf(kymo_cgroup_limits("4:cpu,cpuacct:/boxer\n", mounts).cpus));
}

static char *describe_build(const char *script)
{
    kymo_test_write("main.c", "int helper(void); int main(void) { return helper(); }\n");
    kymo_test_write("helper.c", "int helper(void) { return 0; }\n");
    g_free(kymo_test_script(script));
    GString *facts = g_string_new(NULL);
    kymo_environment_of_module(kymo_test_path("a.out"), TRUE, gather, facts);
    return g_string_free(facts, FALSE);
}

static void test_flags_are_those_of_main(void)
{
    g_autofree char *facts = describe_build("gcc -c -g -O3 helper.c; gcc -c -g -O1 main.c;"
                                            "gcc -Wl,--build-id=0xc0ffee01 helper.o main.o");
    kymo_assert_contains(facts, "build/compiler=GNU C");
    kymo_assert_contains(facts, " -O1");
    kymo_assert_contains(facts, "build/build id=c0ffee01\n");
    g_assert_null(strstr(facts, "-O3"));
}

static void test_library_flags_are_not_the_programs(void)
{
    g_autofree char *facts = describe_build("gcc -c -g -O3 helper.c; gcc main.c helper.o");
    kymo_assert_contains(facts, "build/compiler=GCC: ");
    g_assert_null(strstr(facts, "build/flags"));
}

static void test_flags_name_no_home(void)
{
    g_autofree char *facts =
        describe_build("clang -g -grecord-command-line -I/home/alice/include main.c helper.c");
    kymo_assert_contains(facts, "clang version");
    kymo_assert_contains(facts, "~/include");
    g_assert_null(strstr(facts, "alice"));
}

static void test_libraries_go_by_base_name(void)
{
    kymo_test_write("lib.c", "int helper(void) { return 0; }\n");
    g_free(kymo_test_script("gcc -shared -Wl,--build-id=0xabcd0123 lib.c -o libhelp.so"));
    g_autoptr(GString) facts = g_string_new(NULL);
    kymo_environment_of_module(kymo_test_path("libhelp.so"), FALSE, gather, facts);
    kymo_environment_of_module(kymo_test_path("missing"), FALSE, gather, facts);
    kymo_environment_of_module(kymo_test_path("lib.c"), TRUE, gather, facts);
    g_assert_cmpstr(facts->str, ==, "libraries/libhelp.so=abcd0123\n");
}

static void test_homes_are_hidden(void)
{
    static const char *const cases[][2] = {
        {"/home/alice/src/a.c", "~/src/a.c"},
        {"/root", "~"},
        {"../../home/alice/a.c", "~/a.c"},
        {"-I/home/a/x -fmap=/var/home/b=/root/y", "-I~/x -fmap=~=~/y"},
        {"/home/\xff/\xfe.c", "~/\xfe.c"},
        {"src/home/page.c", "src/home/page.c"},
        {"/rootfs/a.c", "/rootfs/a.c"},
        {"", ""},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *hidden = kymo_environment_hide_homes(cases[i][0]);
        g_assert_cmpstr(hidden, ==, cases[i][1]);
    }
}

static char *describe_folder(const char *name)
{
    g_autofree char *before = g_get_current_dir();
    g_assert_no_errno(g_chdir(kymo_test_path(name)));
    KymoFolderInquiry *inquiry = kymo_folder_inquiry_start();
    g_assert_no_errno(g_chdir(before));
    g_assert_nonnull(inquiry);
    GString *facts = g_string_new(NULL);
    g_assert_true(kymo_folder_inquiry_collect(inquiry, 60000, gather, facts));
    kymo_folder_inquiry_free(inquiry);
    return g_string_free(facts, FALSE);
}

static void test_working_folder(void)
{
    kymo_test_write("src/a.c", "one\n");
    g_free(kymo_test_script(
        "git init -q -b alices-branch; git add src;"
        "git -c user.name=a -c user.email=a@example.org -c commit.gpgsign=false commit -qm one;"
        "git config core.fsmonitor 'touch monitored'; touch untracked"));
    g_autofree char *commit = kymo_test_output(KYMO_WORDS("git", "rev-parse", "HEAD"), NULL);
    g_autofree char *expected =
        g_strconcat("working folder/commit=", commit, "working folder/dirty=no\n", NULL);
    g_autofree char *clean = describe_folder("src");
    g_assert_cmpstr(clean, ==, expected);

    kymo_test_write("src/a.c", "another\n");
    g_autofree char *dirty = describe_folder(".");
    kymo_assert_contains(dirty, "working folder/dirty=yes\n");
    g_assert_false(g_file_test(kymo_test_path("monitored"), G_FILE_TEST_EXISTS));
}

int main(int argc, char **argv)
{
    kymo_test_init(&argc, &argv);
    g_test_add_func("/environment/machine", test_machine);
    g_test_add_func("/environment/affinity", test_affinity);
    g_test_add_func("/environment/cgroup-v2-takes-the-tightest", test_cgroup_v2_takes_the_tightest);
    g_test_add_func("/environment/cgroup-v1-in-a-container", test_cgroup_v1_in_a_container);
    g_test_add_func("/environment/flags-are-those-of-main", test_flags_are_those_of_main);
    g_test_add_func("/environment/library-flags-are-not-the-programs",
                    test_library_flags_are_not_the_programs);
    g_test_add_func("/environment/flags-name-no-home", test_flags_name_no_home);
    g_test_add_func("/environment/libraries-go-by-base-name", test_libraries_go_by_base_name);
    g_test_add_func("/environment/homes-are-hidden", test_homes_are_hidden);
    g_test_add_func("/environment/working-folder", test_working_folder);
    return g_test_run();
}
