/* Keeps user names out of the paths that a trace stores. */
#include "sdk/recorder/environment.h"

#define SEPARATORS "\\s=:,;\"'()"

static gpointer new_home_pattern(gpointer unused)
{
    g_autofree char *own = g_canonicalize_filename(g_get_home_dir(), "/");
    g_autofree char *escaped = g_regex_escape_string(g_str_equal(own, "/") ? "/root" : own, -1);
    g_autofree char *pattern = g_strconcat(
        /* A path starts a word or follows an option such as -I, and may climb to the root first. */
        "((?:^|[" SEPARATORS "])(?:-[A-Za-z]+)?)(?:\\.\\.(?:/\\.\\.)*)?", "(?:", escaped,
        "|/root|(?:/var|/usr|/export|/mnt/[a-z])?/(?:home|Users)/[^/" SEPARATORS "]+)",
        "(?=[/" SEPARATORS "]|$)", NULL);
    return g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
}

char *kymo_environment_hide_homes(const char *text)
{
    static GOnce pattern = G_ONCE_INIT;
    return g_regex_replace(g_once(&pattern, new_home_pattern, NULL), text, -1, 0, "\\1~", 0, NULL);
}
