/* What the macros and functions promise. */
#include "tests/programs/scenarios/scenarios.h"

#include <dirent.h>
#include <errno.h>
#include <math.h>
#include <sys/prctl.h>
#include <sys/wait.h>

static void just_work(char **arguments)
{
    work(number(arguments[0]));
    printf("%d\n", getpid());
}

static void pairing(char **arguments)
{
    KYMO_END();
    KYMO_BEGIN("outer");
    KYMO_BEGIN("hidden", .off = true);
    KYMO_TEXT("dropped");
    KYMO_ARG("dropped", 1);
    KYMO_BEGIN("in hidden");
    KYMO_TEXT("kept");
    KYMO_END();
    KYMO_TEXT("dropped");
    KYMO_END();
    KYMO_TEXT("still open");
    KYMO_END();
    {
        KYMO_BLOCK("scope");
        KYMO_END();
        KYMO_BLOCK("after surplus");
    }
    KYMO_BEGIN("ended inside");
    {
        KYMO_BLOCK("outlasts");
        KYMO_END();
        KYMO_BLOCK("after end");
    }
    {
        KYMO_BLOCK("short scope");
        KYMO_BEGIN("cut short");
    }
    KYMO_BEGIN("between");
    KYMO_END();
    KYMO_END();
    KYMO_BLOCK("last");
}

static void label_a_later_block(void)
{
    KYMO_BLOCK("later");
    KYMO_BEGIN("hidden", .off = true);
    KYMO_TEXT("dropped");
    KYMO_END();
    KYMO_ARG("kept", 1);
}

static void crossing_disabled(char **arguments)
{
    KYMO_BLOCK("around");
    KYMO_BEGIN("hidden", .off = true);
    {
        KYMO_BLOCK("outlasts");
        KYMO_END();
        label_a_later_block();
    }
    label_a_later_block();
    KYMO_BEGIN("ended inside");
    {
        KYMO_BLOCK("hidden", .off = true);
        KYMO_END();
        label_a_later_block();
    }
    label_a_later_block();
}

static void cross(bool is_begin_off, bool is_scope_off)
{
    KymoSite *begin =
        kymo_site_new(KYMO_SITE_BLOCK, "begin", NULL, is_begin_off, 0, is_begin_off, NULL);
    KYMO_BLOCK("around");
    kymo_begin(begin);
    if (is_scope_off) {
        KYMO_BLOCK("scope", .off = true);
        KYMO_END();
        KYMO_ARG("scope", 1);
    } else {
        KYMO_BLOCK("scope");
        KYMO_END();
        KYMO_ARG("scope", 1);
    }
    KYMO_ARG("around", 1);
    {
        KYMO_BLOCK("scope", .off = true);
        kymo_begin(begin);
    }
    KYMO_ARG("begin", 1);
    KYMO_END();
    KYMO_ARG("around", 1);
    kymo_site_free(begin);
}

/* Each argument is named after its block. The last part leaves many crossings unsettled. */
static void crossing_labels(char **arguments)
{
    for (int i = 0; i < 4; i++)
        cross(i & 1, i & 2);
    KYMO_BLOCK("around");
    for (int i = 0; i < 5000; i++) {
        {
            KYMO_BLOCK("scope");
            KYMO_BEGIN("begin", .off = true);
        }
        KYMO_END();
    }
    cross(true, false);
    KYMO_ARG("around", 1);
}

static void deep_begins(char **arguments)
{
    for (int i = 0; i < 1000; i++) {
        KYMO_BEGIN("on");
        KYMO_BEGIN("off", .off = true);
    }
    for (int i = 1000; i-- > 0;) {
        KYMO_END();
        KYMO_ARG("level", i);
        KYMO_END();
    }
}

static void each_kind(void)
{
    KYMO_BLOCK("block");
    KYMO_EVENT("event");
    KYMO_MARKER("marker");
    KYMO_COUNTER("counter", 1);
}

static void pausing(char **arguments)
{
    each_kind();
    {
        KYMO_BLOCK("ends while paused");
        kymo_set_enabled(false);
        each_kind();
    }
    KYMO_BEGIN("begins while paused");
    kymo_set_enabled(true);
    each_kind();
    KYMO_END();
}

static void switches(char **arguments)
{
    KYMO_EVENT("net send");
    KYMO_EVENT("net receive");
    KYMO_EVENT("détail", .off = true);
    KYMO_EVENT("quiet", .off = true);
    KYMO_EVENT("plain");
}

static void restart(char **arguments)
{
    CHECK(!kymo_is_recording() && kymo_stop() == -ENOENT && kymo_snapshot("no.kymo") == -ENOENT);
    CHECK(kymo_start("no/such/folder.kymo") == -ENOENT);
    KYMO_THREAD("named early");
    kymo_environment("app", "mode", "early");
    work(1);
    CHECK(kymo_start("first.kymo") == 0 && kymo_start("no.kymo") == -EALREADY);
    {
        KYMO_BLOCK("across");
        work(10);
        CHECK(kymo_stop() == 0 && access("first.kymo", R_OK) == 0);
        work(100);
        CHECK(kymo_start("second.kymo") == 0);
    }
    work(1000);
}

static void plain_functions(char **arguments)
{
    char name[] = "dynamic";
    KymoSite *block = kymo_site_new(KYMO_SITE_BLOCK, name, "script.py", 7, 0x123456, false, NULL);
    KymoSite *arg = kymo_site_new(KYMO_SITE_ARG, "key", NULL, 0, 0, false, NULL);
    KymoSite *event = kymo_site_new(KYMO_SITE_EVENT, "event", NULL, 0, 0, false, NULL);
    KymoSite *marker = kymo_site_new(KYMO_SITE_MARKER, "marker", NULL, 0, 0, false, NULL);
    KymoSite *counter = kymo_site_new(KYMO_SITE_COUNTER, "counter", NULL, 0, 0, false, "m");
    name[0] = '?';
    kymo_begin(block);
    kymo_begin(NULL);
    kymo_text("dropped");
    kymo_end();
    kymo_text("label");
    kymo_arg_int(arg, -1);
    kymo_arg_real(arg, 0.5);
    kymo_arg_text(arg, "text");
    kymo_instant(event, "said");
    kymo_instant(marker, NULL);
    kymo_counter_int(counter, 3);
    kymo_counter_real(counter, 3.5);
    kymo_end();

    int64_t now = kymo_now();
    kymo_block_at("gpu", block, now + 100, now + 300, "inner");
    kymo_block_at("gpu", block, now, now + 1000, "outer");
    kymo_block_at("gpu", block, now + 1, now, "backwards");
    KymoSite *sites[] = {block, arg, event, marker, counter};
    for (size_t i = 0; i < sizeof sites / sizeof *sites; i++)
        kymo_site_free(sites[i]);
}

static int count_entries(const char *path)
{
    int count = -2;
    DIR *folder = opendir(path);
    while (readdir(folder) != NULL)
        count++;
    closedir(folder);
    return count;
}

static void not_asked(char **arguments)
{
    /* Even a recorder that is detached would become this process's child. */
    if (arguments[0] == NULL) {
        CHECK(prctl(PR_SET_CHILD_SUBREAPER, 1) == 0);
        execl("/proc/self/exe", "scenarios", "not-asked", "again", NULL);
    }
    KYMO_THREAD("main");
    kymo_environment("app", "mode", "idle");
    each_kind();
    CHECK(!kymo_is_recording() && count_entries("/proc/self/task") == 1 && count_entries(".") == 0);
    CHECK(waitpid(-1, NULL, WNOHANG | __WALL) < 0 && errno == ECHILD);
}

static void clock_readings(char **arguments)
{
    for (int i = 0; i < 40; i++) {
        int64_t before = kymo_now();
        KYMO_BLOCK("tick");
        int64_t after = kymo_now();
        KYMO_ARG("before", before);
        KYMO_ARG("after", after);
        usleep(i * 300);
    }
}

static void odd_values(char **arguments)
{
    KYMO_COUNTER("odd", 1.5);
    KYMO_COUNTER("odd", NAN);
    KYMO_COUNTER("odd", INFINITY);
    KYMO_COUNTER("odd", -INFINITY);
    static char huge[100000];
    memset(huge, 'x', sizeof huge - 1);
    const char *labels[] = {huge, "not \xff UTF-8", NULL};
    for (int i = 0; i < 3; i++) {
        KYMO_BLOCK("labelled");
        KYMO_TEXT(labels[i]);
    }
}

/* A byte that is not UTF-8 at each place of each short label, and at none. */
static void short_labels(char **arguments)
{
    for (int size = 0; size <= 17; size++) {
        for (int place = -1; place < size; place++) {
            char label[32] = "";
            memset(label, 'x', size);
            if (place >= 0)
                label[place] = '\xff';
            KYMO_BLOCK("labelled");
            KYMO_ARG("size and place", size * 100 + place + 1);
            KYMO_TEXT(label);
        }
    }
}

const Scenario rule_scenarios[] = {
    {"work", just_work},
    {"pairing", pairing},
    {"crossing-disabled", crossing_disabled},
    {"crossing-labels", crossing_labels},
    {"deep-begins", deep_begins},
    {"pausing", pausing},
    {"switches", switches},
    {"restart", restart},
    {"plain-functions", plain_functions},
    {"not-asked", not_asked},
    {"clock", clock_readings},
    {"odd-values", odd_values},
    {"short-labels", short_labels},
    {0},
};
