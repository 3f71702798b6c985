/* What the files of the timeline page share. */
#pragma once

#include "viewer/ui/bookmarks-button.h"
#include "viewer/ui/details-pane.h"
#include "viewer/ui/overview-strip.h"
#include "viewer/ui/search-bar.h"
#include "viewer/ui/timeline-page.h"
#include "viewer/ui/timeline-slices.h"

typedef enum { KYMO_DRAG_NONE, KYMO_DRAG_PAN, KYMO_DRAG_SELECT, KYMO_DRAG_TRACK } KymoDrag;

typedef enum { KYMO_FOLLOW_NOTHING, KYMO_FOLLOW_END, KYMO_FOLLOW_ALL } KymoFollowing;

/* A place in the zoom history. */
typedef struct {
    KymoRange visible;
    int scroll_y;
} KymoOutlook;

struct _KymoTimelinePage {
    AdwBin parent_instance;
    GtkWidget *canvas, *filter, *show_hidden, *follow_button, *track_popover;
    GMenuModel *track_menu;
    GtkScrollbar *scrollbar;
    GtkAdjustment *scroll;
    KymoDetailsPane *details;
    KymoSearchBar *search;
    KymoOverviewStrip *overview;
    KymoBookmarksButton *bookmarks;

    KymoDocument *document;
    KymoEdition *edition; /* the view's */
    KymoTimelineView *view;
    KymoSlices slices;
    guint8 *highlighted;    /* by descriptor: those of the document's highlighted name */
    GArray *back, *forward; /* of KymoOutlook, the nearest last */
    gint64 moved_us;        /* when the last small step was taken */
    guint wanted_track;     /* to scroll to once there is a size, or KYMO_NO_TRACK */
    guint32 wanted_depth;

    KymoFollowing following;
    gboolean is_held; /* a button is down, so the picture stays where it is */
    gint64 overview_due_us, painting_since_us;

    double pointer_x; /* negative when the pointer is elsewhere */
    KymoDrag drag;
    KymoOutlook drag_start;
};

/* Queries and draws again after the view has moved. */
void kymo_timeline_page_refresh(KymoTimelinePage *self);

/* The same after a change to the tracks' states. */
void kymo_timeline_page_rearrange(KymoTimelinePage *self);

/* The same after the recording has grown; it draws once the answer is there. */
void kymo_timeline_page_show_growth(KymoTimelinePage *self);

void kymo_timeline_page_start_following(KymoTimelinePage *self);
void kymo_timeline_page_set_following(KymoTimelinePage *self, KymoFollowing following);
void kymo_timeline_page_go_to_end(KymoTimelinePage *self);

/* Moves the view to what it follows. */
void kymo_timeline_page_keep_up(KymoTimelinePage *self);

void kymo_timeline_page_start_history(KymoTimelinePage *self);

/* Call it before the view moves, which ends following. Small steps in quick succession make one
 * entry of the history. */
void kymo_timeline_page_remember(KymoTimelinePage *self, gboolean is_jump);
void kymo_timeline_page_travel(KymoTimelinePage *self, gboolean goes_back);

void kymo_timeline_page_zoom(KymoTimelinePage *self, double factor);
void kymo_timeline_page_pan(KymoTimelinePage *self, double dx, double dy);
void kymo_timeline_page_fit(KymoTimelinePage *self, KymoRange range);

/* Marks a track for the keyboard, and brings this depth of it into sight. */
void kymo_timeline_page_go_to_track(KymoTimelinePage *self, guint track, guint32 depth);

/* Selects a block, and moves the view no more than it takes to see it. */
void kymo_timeline_page_go_to_block(KymoTimelinePage *self, const KymoBlock *block);

/* Fills the view with the document's selected block. */
void kymo_timeline_page_fit_chosen(KymoTimelinePage *self);

typedef enum { KYMO_THEN_STAY, KYMO_THEN_SHOW, KYMO_THEN_FIT } KymoThen;

/* Selects the nearest block at a depth of a thread, within slack_ns. */
void kymo_timeline_page_choose_at(KymoTimelinePage *self, guint32 thread, guint32 depth,
                                  gint64 time_ns, gint64 slack_ns, KymoThen then);

void kymo_timeline_page_toggle_track(KymoTimelinePage *self, guint track);
void kymo_timeline_page_offer_track_menu(KymoTimelinePage *self, double x, double y);

void kymo_timeline_page_install_actions(GtkWidgetClass *widget_class);
void kymo_timeline_page_listen_to_keys(KymoTimelinePage *self);
void kymo_timeline_page_listen_to_pointer(KymoTimelinePage *self);
