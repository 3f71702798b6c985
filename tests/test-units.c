#include "tests/support/support.h"
#include "viewer/analysis/units.h"

static void check_and_free(char *text, const char *expected)
{
    g_assert_cmpstr(text, ==, expected);
    g_free(text);
}

static void test_durations(void)
{
    static const struct {
        double ns;
        const char *text;
    } cases[] = {
        {0, "0 ns"},           {0.25, "0.25 ns"},       {42, "42 ns"},
        {999, "999 ns"},       {999.6, "1.00 µs"},      {-1250, "-1.25 µs"},
        {9996, "10.0 µs"},     {999999, "1.00 ms"},     {33e6, "33.0 ms"},
        {99e9, "99.0 s"},      {119.7e9, "2 min 00 s"}, {3599.9e9, "1 h 00 min"},
        {12e12, "3 h 20 min"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++)
        check_and_free(kymo_format_duration(cases[i].ns), cases[i].text);
}

static void test_counts_and_sizes(void)
{
    check_and_free(kymo_format_count(-999), "-999");
    check_and_free(kymo_format_count(1000), "1,000");
    check_and_free(kymo_format_count(G_MININT64), "-9,223,372,036,854,775,808");
    check_and_free(kymo_format_quantity(1, "block", "blocks"), "1 block");
    check_and_free(kymo_format_size(512), "512 B");
    check_and_free(kymo_format_size(1.5 * 1024 * 1024), "1.50 MiB");
}

int main(int argc, char **argv)
{
    kymo_test_init(&argc, &argv);
    g_test_add_func("/units/durations", test_durations);
    g_test_add_func("/units/counts-and-sizes", test_counts_and_sizes);
    return g_test_run();
}
