#include "settings.h"

#include <err.h>
#include <kymo/kymo.h>
#include <stdio.h>
#include <stdlib.h>
#include <zstd.h>

Settings default_settings(size_t limit)
{
    static char *const paths[] = {"/usr/include", NULL};
    return (Settings){.paths = paths, .limit = limit, .level = 3, .n_workers = 3};
}

int parse_number(const char *what, const char *text, int highest)
{
    char *end = NULL;
    long number = strtol(text, &end, 10);
    if (*end != '\0' || number < 1 || number > highest)
        errx(EXIT_FAILURE, "%s is from 1 to %d, not \"%s\"", what, highest, text);
    return (int)number;
}

int parse_level(const char *text)
{
    return parse_number("the level", text, ZSTD_maxCLevel());
}

void describe_settings(const Settings *settings)
{
    char number[16];
    snprintf(number, sizeof number, "%d", settings->level);
    kymo_environment("compress", "level", number);
    snprintf(number, sizeof number, "%d", settings->n_workers);
    kymo_environment("compress", "workers", number);
    kymo_environment("compress", "zstd", ZSTD_versionString());
}
