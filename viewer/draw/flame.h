/* A call tree as a flame graph with the root on top. Widths follow kymo_call_width(). */
#pragma once

#include "viewer/analysis/call-tree.h"
#include "viewer/draw/theme.h"

#define KYMO_FLAME_ROW_PX 22
#define KYMO_FLAME_NO_NODE G_MAXUINT32

typedef KymoColor (*KymoFlameColorFunc)(const KymoCallNode *node, const KymoTheme *theme);
/* What follows a wide node's name. (transfer full) */
typedef char *(*KymoFlameNoteFunc)(const KymoCallTree *tree, const KymoCallNode *node);

typedef struct {
    const KymoCallTree *tree;
    const KymoTheme *theme;
    double width, height;
    double scroll_y;
    guint32 zoom;             /* the node that fills the width, below its faded ancestors */
    guint32 outlined;         /* or KYMO_CALL_ROOT for none */
    KymoFlameColorFunc color; /* or NULL for the descriptors' colours */
    KymoFlameNoteFunc note;   /* or NULL for the total time */
    const guint8 *matches;    /* by node, or NULL; the others are faded */
} KymoFlame;

/* Fills the rectangle from the origin to width and height, background included. */
void kymo_flame_draw(const KymoFlame *flame, cairo_t *cr);

/* The node drawn at a point, or KYMO_FLAME_NO_NODE. */
guint32 kymo_flame_pick(const KymoFlame *flame, double x, double y);

/* The height of all rows that have something to show at this width and zoom. */
double kymo_flame_measure(const KymoFlame *flame);

typedef enum { KYMO_FLAME_UP, KYMO_FLAME_DOWN, KYMO_FLAME_LEFT, KYMO_FLAME_RIGHT } KymoFlameStep;

/* The box next to the outlined one, or that one itself at an edge. */
guint32 kymo_flame_step(const KymoFlame *flame, KymoFlameStep step);
