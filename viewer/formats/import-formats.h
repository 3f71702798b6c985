/* The formats that import.c tries. */
#pragma once

#include "viewer/formats/importer.h"

#define KYMO_CUT_OFF "the file is cut off; what was whole before its end is kept"

extern const KymoImportFormat kymo_chrome_format;
extern const KymoImportFormat kymo_easy_profiler_format;
extern const KymoImportFormat kymo_google_benchmark_format;
extern const KymoImportFormat kymo_hyperfine_format;
extern const KymoImportFormat kymo_folded_format;
