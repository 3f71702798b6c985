/* A shim of the kind that tools register with. SLOTS is the size of its table: 20, 22, 23 or 25. */
#include <dlfcn.h>
#include <stdio.h>

static void *table[SLOTS];

int ps_register_tool(void **tool);
int ps_register_tool(void **tool)
{
    for (int i = 0; i < SLOTS; i++)
        table[i] = tool[i];
    return 0;
}

#define EXPORT(name) \
    void name(void); \
    void name(void)  \
    {                \
    }
#if SLOTS >= 22
EXPORT(ps_start_string_)
#endif
#if SLOTS >= 23
EXPORT(ps_stop_string_)
#endif
#if SLOTS >= 25
EXPORT(ps_pause_measurement_)
#endif

/* Prints what is in each slot, and runs a timer without a call to initialize. */
int main(void)
{
    enum { CREATE = SLOTS - 15 };
    if (table[0] == NULL)
        return 1;
    printf("%s", (const char *)table[0]);
    for (int i = 1; i < SLOTS; i++) {
        Dl_info symbol;
        printf(" %s", dladdr(table[i], &symbol) ? symbol.dli_sname + sizeof "ps_tool" : "?");
    }
    void *timer = ((void *(*)(const char *))table[CREATE])("registered");
    ((void (*)(void *))table[CREATE + 1])(timer);
    ((void (*)(void *))table[CREATE + 2])(timer);
    return 0;
}
