/* The window's failures, and its traces' warnings. */
#include "viewer/ui/messages.h"
#include "viewer/ui/window-private.h"

/* style is "caution" or "failure". An empty text hides it. */
static void show_banner(KymoWindow *self, const char *style, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    gtk_widget_set_css_classes(self->banner, (const char *[]){"banner", style, NULL});
    gtk_label_set_text(self->banner_text, valid);
    gtk_widget_set_tooltip_text(GTK_WIDGET(self->banner_text), valid);
    gtk_widget_set_visible(self->banner, *text != '\0');
}

void kymo_window_hide_banner(KymoWindow *self)
{
    gtk_widget_set_visible(self->banner, FALSE);
}

void kymo_window_show_failure(KymoWindow *self, const char *message)
{
    g_printerr("kymo-viewer: %s\n", message);
    const KymoLive *live = kymo_live_bar_get_live(self->live_bar);
    if (self->n_runs > 0 || kymo_live_controls(live)) {
        show_banner(self, "failure", message);
        return;
    }
    g_autofree char *markup = kymo_markup_of_text(message);
    adw_status_page_set_title(self->failure,
                              live ? "Cannot Reach the Program" : "Cannot Open the Trace");
    adw_status_page_set_description(self->failure, markup);
    gtk_stack_set_visible_child_name(self->screens, "failure");
}

static gboolean has_spans_or_flows(const KymoTraceInfo *info)
{
    for (guint32 i = 0; i < info->n_series; i++) {
        KymoKind kind = info->descriptors[info->series[i].descriptor].kind;
        if (kymo_kind_is_paired(kind) && kind != KYMO_KIND_FRAME)
            return TRUE;
    }
    return FALSE;
}

static char *dup_warnings(const KymoDocument *document)
{
    GString *text = g_string_new(NULL);
    /* The first line says that it is unfinished, which the program's bar says better. */
    gboolean skips_first = document->live != NULL && !document->info->finished;
    for (char **line = document->warnings + skips_first; *line != NULL; line++)
        g_string_append_printf(text, "%c%s\n", g_ascii_toupper(**line), *line + 1);
    if (!document->info->finished && has_spans_or_flows(document->info))
        g_string_append(text, "Spans and flows are being recorded; they show in a snapshot, and "
                              "once the trace is finished\n");
    return g_strchomp(g_string_free(text, FALSE));
}

void kymo_window_show_warnings(KymoWindow *self, const KymoDocument *document)
{
    if (document == self->warned)
        return;
    self->warned = document;
    g_autofree char *text = document ? dup_warnings(document) : g_strdup("");
    show_banner(self, "caution", text);
}

static guint count_lines(const char *text)
{
    guint count = *text != '\0';
    for (; (text = strchr(text, '\n')) != NULL; text++)
        count++;
    return count;
}

/* A banner that was dismissed comes back for a new warning, but not for a new count. */
void kymo_window_renew_warnings(KymoWindow *self, const KymoDocument *document)
{
    g_autofree char *text = dup_warnings(document);
    const char *old = gtk_label_get_text(self->banner_text);
    gboolean is_shown = gtk_widget_get_visible(self->banner);
    gboolean is_failure = gtk_widget_has_css_class(self->banner, "failure");
    if (is_shown ? !is_failure && !g_str_equal(text, old) : count_lines(text) > count_lines(old))
        show_banner(self, "caution", text);
}
