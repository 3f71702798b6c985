/* An open trace, and the state that all its views share. Signals: "range-changed",
 * "block-changed", "highlight-changed", "hidden-changed", and "failed" with the message of a query
 * that failed. To reveal something it emits "timeline-wanted", then "reveal-block" or
 * "reveal-range".
 *
 * One that follows a recording emits "grown" with each new edition, and then "hidden-changed" if
 * that has new descriptors; "facts-changed" for its environment and warnings; and "finished" in
 * the end. Descriptors and names outlast their edition. Pages that add things up do so again on
 * "renewed". */
#pragma once

#include "viewer/analysis/edition.h"
#include "viewer/draw/timeline.h"
#include "viewer/ui/live.h"
#include "viewer/ui/worker.h"

#define KYMO_TYPE_DOCUMENT (kymo_document_get_type())
G_DECLARE_FINAL_TYPE(KymoDocument, kymo_document, KYMO, DOCUMENT, GObject)

typedef enum {
    KYMO_WORKER_TIMELINE,
    KYMO_WORKER_OVERVIEW,
    KYMO_WORKER_CHOICE, /* finds the block to select */
    KYMO_WORKER_DETAILS,
    KYMO_WORKER_SEARCH,
    KYMO_WORKER_TOTALS,
    KYMO_WORKER_DURATIONS,
    KYMO_WORKER_SQL,
    KYMO_WORKER_RATES,
    KYMO_WORKER_GROWTH, /* reads each new edition */
    KYMO_WORKER_FACTS,
    KYMO_WORKER_FRAMES, /* this and the next are NULL if the trace has no frames */
    KYMO_WORKER_CHART,
    KYMO_WORKER_COUNT,
} KymoWorkerRole;

/* Only the functions below change the fields. */
struct _KymoDocument {
    GObject parent_instance;
    KymoEdition *edition;
    const KymoTraceInfo *info; /* this and the next are the edition's */
    KymoTimeline *timeline;
    GArray *environment; /* of KymoFact */
    GStrv warnings;
    GPtrArray *folded_names; /* see kymo_names_fold() */
    KymoWorker *workers[KYMO_WORKER_COUNT];

    KymoRange range;   /* selected, unless it is empty */
    KymoBlock *block;  /* selected, or NULL; without its text */
    KymoLinks *links;  /* that block's, once they are found, or NULL; "links-changed" */
    guint32 highlight; /* the name_id whose blocks stand out, or 0 */
    guint32 subject;   /* the name_id last selected or highlighted, or 0; "subject-changed" */
    guint8 *hidden;    /* by descriptor id */
    guint8 *modes;     /* the same: the KymoMode for the next run */

    char *query; /* what is typed in the SQL page, or NULL */

    KymoLive *live; /* the program whose trace it is, or NULL */
    struct {
        guint timer;
        gint64 version; /* of the database */
        gint64 rests_until_us, facts_due_us;
    } growth;
};

/* Reads the file, so call it off the main thread, after kymo_prepare_trace(). */
KymoDocument *kymo_document_open(const char *path, GError **error);

/* From now on a recording is read again a few times a second, and on kymo_document_catch_up(). */
void kymo_document_follow(KymoDocument *self);
void kymo_document_stop_following(KymoDocument *self);
void kymo_document_catch_up(KymoDocument *self);
/* Reads nothing new for that long. */
void kymo_document_rest(KymoDocument *self, gint64 length_us);
void kymo_document_take_edition(KymoDocument *self, KymoEdition *edition);

static inline gboolean kymo_document_is_followed(const KymoDocument *self)
{
    return self->growth.timer != 0;
}

/* FALSE if its file is only a copy of one on another machine. */
static inline gboolean kymo_document_is_kept(const KymoDocument *self)
{
    return self->live == NULL || self->live->target->via == NULL;
}

static inline gboolean kymo_document_has_range(const KymoDocument *self)
{
    return self->range.to_ns > self->range.from_ns;
}

void kymo_document_select_range(KymoDocument *self, KymoRange range);
void kymo_document_select_block(KymoDocument *self, const KymoBlock *block);
void kymo_document_take_links(KymoDocument *self, KymoLinks *links);
/* Hides the descriptors if the mode is off, and else shows them. */
void kymo_document_set_mode(KymoDocument *self, const guint32 *ids, gsize n_ids, KymoMode mode);

/* A copy of hidden, for a job. */
guint8 *kymo_document_dup_hidden(const KymoDocument *self);

/* Makes the blocks with that descriptor's name stand out, or none for 0. */
void kymo_document_highlight(KymoDocument *self, guint32 descriptor);

/* These select their subject, switch to the timeline and fit it there. The block is read first, off
 * the main thread, and is shown again if it was hidden. */
void kymo_document_reveal_block(KymoDocument *self, guint32 thread, gint64 ordinal);
void kymo_document_reveal_range(KymoDocument *self, KymoRange range);

/* The same without switching to the timeline. */
void kymo_document_go_to_range(KymoDocument *self, KymoRange range);

/* Takes what is selected, highlighted and hidden from an earlier reading of the file, going by
 * names. The selected block stays only if the recording is the same. */
void kymo_document_copy_state(KymoDocument *self, const KymoDocument *old);
