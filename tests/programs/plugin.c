#include <kymo/kymo.h>

void plugin_run(void);

void plugin_run(void)
{
    KYMO_BLOCK("plugin");
    KYMO_TEXT("label");
}
