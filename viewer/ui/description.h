/* Something on the timeline in words, for tooltips and the details pane. All of it is plain text.
 */
#pragma once

#include "schema/cursors.h"
#include "viewer/analysis/costs.h"
#include "viewer/draw/timeline.h"

typedef struct {
    char *title;
    const KymoDescriptor *descriptor; /* or NULL */
    GPtrArray *facts;                 /* a heading, its value, the next heading... */
    guint first_argument;             /* the index of the first heading that is an argument's */
} KymoDescription;

void kymo_description_free(KymoDescription *description);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KymoDescription, kymo_description_free)

/* NULL if there is nothing to say. */
KymoDescription *kymo_describe_hit(const KymoTimeline *timeline, const KymoHit *hit);

KymoDescription *kymo_describe_range(KymoRange range);

/* The cursor's current block, with its costs and arguments. */
KymoDescription *kymo_describe_block(const KymoTraceInfo *info, const KymoBlock *block,
                                     const KymoCosts *costs, KymoBlockCursor *cursor,
                                     GError **error);

/* Pango markup for a tooltip. (transfer full) */
char *kymo_description_to_markup(const KymoDescription *description);
