#include "schema/modes.h"

const KymoModeWords kymo_modes[KYMO_N_MODES] = {
    {KYMO_MODE_ON, "on", "enable"},
    {KYMO_MODE_OFF, "off", "disable"},
    {KYMO_MODE_WITHOUT_CHILDREN, "on-without-children", "enable-without-children"},
    {KYMO_MODE_OFF_WITH_CHILDREN, "off-with-children", "disable-with-children"},
    {KYMO_MODE_FORCED, "forced", "force"},
    {KYMO_MODE_FORCED_WITHOUT_CHILDREN, "forced-without-children", "force-without-children"},
};

const KymoModeWords *kymo_mode_words(guint mode)
{
    mode &= mode & KYMO_MODE_OFF ? KYMO_MODE_OFF_WITH_CHILDREN : KYMO_MODE_FORCED_WITHOUT_CHILDREN;
    const KymoModeWords *words = kymo_modes;
    while (words->mode != mode)
        words++;
    return words;
}

const KymoModeWords *kymo_mode_of_name(const char *name)
{
    for (int i = 0; i < KYMO_N_MODES; i++)
        if (g_strcmp0(name, kymo_modes[i].name) == 0)
            return &kymo_modes[i];
    return NULL;
}

const KymoModeWords *kymo_mode_of_verb(const char *verb)
{
    for (int i = 0; i < KYMO_N_MODES; i++)
        if (g_ascii_strcasecmp(verb, kymo_modes[i].verb) == 0)
            return &kymo_modes[i];
    return NULL;
}
