#include "schema/model.h"

GQuark kymo_error_quark(void)
{
    return g_quark_from_static_string("kymo-error");
}

const char *kymo_kind_name(KymoKind kind)
{
    static const char *const names[KYMO_KIND_COUNT] = {"block",   "event", "marker",
                                                       "counter", "arg",   "wait"};
    return names[kind];
}
