/* What the files of the window share. */
#pragma once

#include "viewer/ui/live-bar.h"
#include "viewer/ui/window.h"

enum { MAX_RUNS = 2, KYMO_N_PAGE_KINDS = 7 };

/* A page is made when it is first shown, and keeps its place while the other run is. */
typedef struct {
    KymoDocument *document;
    GtkWidget *pages[KYMO_N_PAGE_KINDS];
} Run;

struct _KymoWindow {
    AdwApplicationWindow parent_instance;
    GtkStack *screens;
    AdwViewStack *pages;
    AdwViewStackPage *compare_tab, *timeline_tab, *statistics_tab, *frames_tab;
    AdwBin *compare_bin, *history_bin;
    GtkWidget *history_button;
    AdwStatusPage *failure;
    AdwToastOverlay *toasts;
    GtkWidget *switcher, *run_switch;
    GtkWidget *banner;
    GtkLabel *banner_text, *file_name;
    KymoLiveBar *live_bar;
    AdwFlap *side;
    AdwStatusPage *waiting;

    Run runs[MAX_RUNS];
    guint n_runs, shown_run;
    const KymoDocument *warned; /* whose warnings the banner was last given */
    GQueue closed_pages;
    guint dropping;
    GCancellable *opening;
    gboolean is_reloading;
    char *history_subject; /* not NULL while the runs are two of the history's */
};

GSimpleAction *kymo_window_find_action(KymoWindow *self, const char *name);
void kymo_window_show_title(KymoWindow *self, const char *path);

/* window-banner.c */
void kymo_window_show_failure(KymoWindow *self, const char *message);
/* Those of a document, or none for NULL, unless they are the ones that it was last given. */
void kymo_window_show_warnings(KymoWindow *self, const KymoDocument *document);
void kymo_window_renew_warnings(KymoWindow *self, const KymoDocument *document);
void kymo_window_hide_banner(KymoWindow *self);

/* window-dialogs.c */
void kymo_window_add_dialog_actions(KymoWindow *self);

/* window-live.c */
void kymo_window_set_up_live(KymoWindow *self);
/* Call it before the documents get their pages. A lone recording is followed as it grows. */
void kymo_window_follow(KymoWindow *self, const GPtrArray *documents);

/* window-opening.c */
void kymo_window_set_up_opening(KymoWindow *self);

/* window-runs.c; set it up after the others have added their actions. */
void kymo_window_set_up_runs(KymoWindow *self);
void kymo_window_dispose_runs(KymoWindow *self);
void kymo_window_show_documents(KymoWindow *self, const GPtrArray *documents);
void kymo_window_show_page(KymoWindow *self);
/* Closes the traces, for a screen that shows something else. */
void kymo_window_empty(KymoWindow *self);
