#include "tests/manual/markdown.h"

#include "tests/support/support.h"

static KymoManualPage *read_page(char *path)
{
    g_autofree char *file = g_build_filename(KYMO_TEST_SOURCE_ROOT, path, NULL);
    g_autofree char *text = NULL;
    g_assert_true(g_file_get_contents(file, &text, NULL, NULL));
    KymoManualPage *page = g_new(KymoManualPage, 1);
    *page = (KymoManualPage){path, g_string_new(NULL), g_ptr_array_new()};

    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (int i = 0; lines[i] != NULL; i++) {
        if (!g_str_has_prefix(lines[i], "```")) {
            g_string_append_printf(page->prose, "%s\n", lines[i]);
            continue;
        }
        KymoExample *example = g_new(KymoExample, 1);
        *example = (KymoExample){path, i + 2, g_strdup(lines[i] + strlen("```")), NULL};
        GString *code = g_string_new(NULL);
        while (lines[++i] != NULL && !g_str_equal(lines[i], "```"))
            g_string_append_printf(code, "%s\n", lines[i]);
        if (lines[i] == NULL)
            g_error("%s:%d: this code has no end", path, example->line);
        example->code = g_string_free(code, FALSE);
        g_ptr_array_add(page->examples, example);
    }
    return page;
}

const GPtrArray *kymo_manual_get_pages(void)
{
    static GPtrArray *pages;
    if (pages != NULL)
        return pages;
    pages = g_ptr_array_new();
    g_ptr_array_add(pages, read_page(g_strdup("README.md")));
    /* Sorted, since one page's commands leave files to the next. */
    g_autofree char *names = kymo_test_output(
        KYMO_WORDS("sh", "-c", "cd \"$0\" && ls docs/*.md", KYMO_TEST_SOURCE_ROOT), NULL);
    g_auto(GStrv) paths = g_strsplit(g_strchomp(names), "\n", -1);
    for (char **path = paths; *path != NULL; path++)
        g_ptr_array_add(pages, read_page(g_strdup(*path)));
    return pages;
}

const KymoManualPage *kymo_manual_find_page(const char *path)
{
    const GPtrArray *pages = kymo_manual_get_pages();
    for (guint i = 0; i < pages->len; i++) {
        const KymoManualPage *page = pages->pdata[i];
        if (g_str_equal(page->path, path))
            return page;
    }
    return NULL;
}

GPtrArray *kymo_manual_list_examples(const char *language)
{
    GPtrArray *found = g_ptr_array_new();
    const GPtrArray *pages = kymo_manual_get_pages();
    for (guint i = 0; i < pages->len; i++) {
        const GPtrArray *examples = ((const KymoManualPage *)pages->pdata[i])->examples;
        for (guint j = 0; j < examples->len; j++) {
            KymoExample *example = examples->pdata[j];
            if (g_str_equal(example->language, language))
                g_ptr_array_add(found, example);
        }
    }
    g_assert_cmpuint(found->len, >, 0);
    return found;
}

gboolean kymo_manual_page_has_anchor(const KymoManualPage *page, const char *anchor)
{
    g_auto(GStrv) headings = kymo_find_all("^#+ (.*)$", page->prose->str);
    for (char **heading = headings; *heading != NULL; heading++) {
        g_autoptr(GString) made = g_string_new(NULL);
        for (const char *c = *heading; *c != '\0'; c++) {
            if (g_ascii_isalnum(*c) || strchr("-_ ", *c) != NULL)
                g_string_append_c(made, *c == ' ' ? '-' : g_ascii_tolower(*c));
        }
        if (g_str_equal(made->str, anchor))
            return TRUE;
    }
    return FALSE;
}

GStrv kymo_find_all(const char *pattern, const char *text)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autoptr(GStrvBuilder) found = g_strv_builder_new();
    for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *group = g_match_info_fetch(match, 1);
        g_strv_builder_add(found, group);
    }
    return g_strv_builder_end(found);
}
