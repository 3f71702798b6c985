#include "sdk/probe/rules.h"

#include "sdk/probe/system.h"

#include <fnmatch.h>
#include <string.h>

/* printf() is not for signal handlers. */
void kymo_source_place(KymoSourcePlace place, const char *file, int line)
{
    char *end = kymo_copy_string(place, file, KYMO_MAX_FILE) - 1;
    unsigned number = line;
    *end = ':';
    for (unsigned rest = number; end++, rest >= 10;)
        rest /= 10;
    end[1] = '\0';
    for (; *end = (char)('0' + number % 10), number >= 10; end--)
        number /= 10;
}

bool kymo_glob_matches(const char *glob, const char *name, const char *place)
{
    if (fnmatch(glob, name, 0) == 0)
        return true;
    if (strchr(glob, ':') == NULL)
        return false;
    const char *base = strrchr(place, '/');
    return fnmatch(glob, place, 0) == 0 || (base != NULL && fnmatch(glob, base + 1, 0) == 0);
}

uint32_t kymo_rules_apply(const char *rules, size_t size, const char *name, const char *place,
                          uint32_t traits)
{
    for (const char *rule = rules; rule < rules + size; rule += strlen(rule) + 1) {
        if (!kymo_glob_matches(rule + 1, name, place))
            continue;
        traits = *rule == KYMO_RULE_WATCH ? traits | KYMO_TRAIT_WATCHED
                                          : kymo_traits_with_mode(traits, *rule - KYMO_RULE_MODE);
    }
    return traits;
}
