/* The README and the pages under docs/, taken apart as far as their test needs. */
#pragma once

#include <glib.h>

typedef struct {
    const char *page; /* from the root, as in "docs/sdk.md" */
    int line;         /* of the code's first */
    char *language, *code;
} KymoExample;

typedef struct {
    char *path;          /* from the root */
    GString *prose;      /* all but the fenced code */
    GPtrArray *examples; /* of KymoExample */
} KymoManualPage;

/* Of KymoManualPage. It lasts for good. */
const GPtrArray *kymo_manual_get_pages(void);

/* NULL if there is no such page. */
const KymoManualPage *kymo_manual_find_page(const char *path);

/* Every page's examples in a language, of which there must be some. (transfer container) */
GPtrArray *kymo_manual_list_examples(const char *language);

/* Whether a heading has this anchor, as GitHub makes them. */
gboolean kymo_manual_page_has_anchor(const KymoManualPage *page, const char *anchor);

/* The first group of each match. (transfer full) */
GStrv kymo_find_all(const char *pattern, const char *text);
