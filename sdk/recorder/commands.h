/* What the recorder does for each control message. */
#pragma once

#include "sdk/recorder/service.h"

/* Answers the call, now or when its snapshot is saved. */
void kymo_run_command(KymoService *service, KymoCall *call);

/* KYMO_STATUS_TYPE */
GVariant *kymo_describe_service(const KymoService *service);
