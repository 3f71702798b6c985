/* A timeline to look at beside another. Signal: "moved", when the user has zoomed or panned it. */
#pragma once

#include <adwaita.h>

#include "viewer/ui/document.h"

#define KYMO_TYPE_LINKED_TIMELINE (kymo_linked_timeline_get_type())
G_DECLARE_FINAL_TYPE(KymoLinkedTimeline, kymo_linked_timeline, KYMO, LINKED_TIMELINE, AdwBin)

/* title is "Base" or "New". */
KymoLinkedTimeline *kymo_linked_timeline_new(KymoDocument *document, const char *title);

/* Its whole and visible ranges may be set, even beyond the trace; refresh it then. */
KymoTimelineView *kymo_linked_timeline_get_view(KymoLinkedTimeline *self);
void kymo_linked_timeline_refresh(KymoLinkedTimeline *self);

/* Shows one process under a caption; or, for 0, all of them, with the document's range. */
void kymo_linked_timeline_confine(KymoLinkedTimeline *self, guint32 process, const char *caption);

/* Fades all but the blocks of this name, unless it is NULL. */
void kymo_linked_timeline_emphasise(KymoLinkedTimeline *self, const char *name);
