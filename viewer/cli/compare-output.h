/* A comparison on stdout, in each format. */
#pragma once

#include "viewer/analysis/compare.h"
#include "viewer/cli/output.h"

void kymo_comparison_print(const KymoComparison *comparison, KymoFormat format);

/* The formats for people: KYMO_FORMAT_TABLE and KYMO_FORMAT_MARKDOWN. */
void kymo_comparison_print_text(const KymoComparison *comparison, KymoFormat format);
