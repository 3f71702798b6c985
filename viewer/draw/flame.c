#include "viewer/draw/flame.h"

#include <math.h>

#include "viewer/analysis/units.h"
#include "viewer/draw/ink.h"
#include "viewer/draw/labels.h"

#define PADDING_PX 5
/* A box under a pixel wide is drawn if it covers the middle of one, so 2,000 threads still show. */
#define NARROWEST_PX 0.125
#define REST_TEXT "boxes too narrow to draw"

typedef struct {
    guint32 node;
    double left, right, top;
    gboolean is_rest; /* stands for this node and its lighter siblings, all too narrow */
} Box;

static Box box_of(const KymoFlame *flame, guint32 index)
{
    const KymoCallNode *node = &flame->tree->nodes[index], *zoom = &flame->tree->nodes[flame->zoom];
    Box box = {index, 0, flame->width, node->depth * (double)KYMO_FLAME_ROW_PX - flame->scroll_y,
               FALSE};
    if (node->depth <= zoom->depth)
        return box;
    double px_per_ns = flame->width / kymo_call_width(zoom);
    const KymoCallNode *parent = &flame->tree->nodes[node->parent];
    box.is_rest = kymo_call_width(node) * px_per_ns < NARROWEST_PX;
    double end_ns = box.is_rest ? parent->offset_ns + parent->inner_ns
                                : node->offset_ns + kymo_call_width(node);
    box.left = round((node->offset_ns - zoom->offset_ns) * px_per_ns);
    box.right = round((end_ns - zoom->offset_ns) * px_per_ns);
    return box;
}

/* Every box that has a width. It walks without recursion, as trees can be thousands deep. */
static GArray *lay_out(const KymoFlame *flame)
{
    const KymoCallNode *nodes = flame->tree->nodes;
    GArray *boxes = g_array_new(FALSE, FALSE, sizeof(Box));
    if (kymo_call_width(&nodes[flame->zoom]) <= 0)
        return boxes;
    for (guint32 node = flame->zoom;; node = nodes[node].parent) {
        Box box = box_of(flame, node);
        g_array_append_val(boxes, box);
        if (node == KYMO_CALL_ROOT)
            break;
    }
    for (guint i = 0; i < boxes->len; i++) {
        Box parent = g_array_index(boxes, Box, i);
        if (parent.is_rest || nodes[parent.node].depth < nodes[flame->zoom].depth)
            continue;
        for (guint32 node = nodes[parent.node].first_child; node; node = nodes[node].next_sibling) {
            Box box = box_of(flame, node);
            if (box.right > box.left)
                g_array_append_val(boxes, box);
            if (box.is_rest)
                break;
        }
    }
    return boxes;
}

static KymoColor fill_of(const KymoFlame *flame, const Box *box)
{
    const KymoCallNode *node = &flame->tree->nodes[box->node];
    const KymoTheme *theme = flame->theme;
    KymoColor fill = theme->neutral;
    if (flame->color != NULL && !box->is_rest)
        fill = flame->color(node, theme);
    else if (box->node != KYMO_CALL_ROOT && !node->folded && !node->thread && !box->is_rest)
        fill = node->is_wait ? theme->error : kymo_name_color(theme, node->name, node->color);
    if (flame->matches != NULL && (box->is_rest || !flame->matches[box->node]))
        return kymo_color_mix(theme->neutral, theme->background, 0.5);
    if (node->depth < flame->tree->nodes[flame->zoom].depth)
        fill = kymo_color_mix(fill, theme->background, 0.6);
    return fill;
}

static void draw_label(const KymoFlame *flame, cairo_t *cr, const Box *box, KymoColor ink)
{
    const KymoCallNode *node = &flame->tree->nodes[box->node];
    double x = box->left + PADDING_PX, end = box->right - PADDING_PX;
    double middle = box->top + (KYMO_FLAME_ROW_PX - 1) / 2.0;
    kymo_set_color(cr, ink, 0.92);
    x += kymo_label_draw(cr, KYMO_FONT_NORMAL, node->name, x, middle, end - x) + 8;
    if (end - x < 40)
        return;
    g_autofree char *note = flame->note
                                ? flame->note(flame->tree, node)
                                : kymo_format_amount(node->total_ns, flame->tree->weight_scale);
    kymo_set_color(cr, ink, 0.65);
    if (kymo_label_width(KYMO_FONT_SMALL, note) <= end - x)
        kymo_label_draw(cr, KYMO_FONT_SMALL, note, x, middle, end - x);
}

static void draw_box(const KymoFlame *flame, cairo_t *cr, const Box *box)
{
    double width = box->right - box->left, height = KYMO_FLAME_ROW_PX - 1;
    if (width > 2 && box->right < flame->width)
        width--;
    KymoColor fill = fill_of(flame, box), ink = kymo_label_color(fill);
    kymo_fill_rectangle(cr, fill, box->left, box->top, width, height);
    if (box->is_rest) {
        kymo_set_color(cr, ink, 0.65);
        if (width > kymo_label_width(KYMO_FONT_SMALL, REST_TEXT) + 2 * PADDING_PX)
            kymo_label_draw(cr, KYMO_FONT_SMALL, REST_TEXT, box->left + PADDING_PX,
                            box->top + height / 2, width);
        return;
    }
    const KymoCallNode *node = &flame->tree->nodes[box->node];
    if ((node->folded || node->total_ns <= 0) && width > 4) {
        kymo_set_color(cr, ink, 0.1);
        kymo_hatch_rectangle(cr, box->left, box->top, width, height);
    }
    if (width > 24)
        draw_label(flame, cr, box, ink);
    if (box->node == flame->outlined && box->node != KYMO_CALL_ROOT) {
        kymo_set_color(cr, flame->theme->text, 1);
        cairo_set_line_width(cr, 2);
        cairo_rectangle(cr, box->left + 1, box->top + 1, MAX(width - 2, 0), height - 2);
        cairo_stroke(cr);
    }
}

void kymo_flame_draw(const KymoFlame *flame, cairo_t *cr)
{
    g_autoptr(GArray) boxes = lay_out(flame);
    cairo_save(cr);
    cairo_rectangle(cr, 0, 0, flame->width, flame->height);
    cairo_clip(cr);
    kymo_fill_rectangle(cr, flame->theme->background, 0, 0, flame->width, flame->height);
    for (guint i = 0; i < boxes->len; i++) {
        const Box *box = &g_array_index(boxes, Box, i);
        if (box->top > -KYMO_FLAME_ROW_PX && box->top < flame->height)
            draw_box(flame, cr, box);
    }
    if (boxes->len == 0) {
        kymo_set_color(cr, flame->theme->dim_text, 1);
        kymo_label_draw_centered(cr, KYMO_FONT_NORMAL, "No blocks to show", flame->width / 2,
                                 flame->height / 2);
    }
    cairo_restore(cr);
}

guint32 kymo_flame_pick(const KymoFlame *flame, double x, double y)
{
    g_autoptr(GArray) boxes = lay_out(flame);
    for (guint i = 0; i < boxes->len; i++) {
        const Box *box = &g_array_index(boxes, Box, i);
        if (x >= box->left && x < box->right && y >= box->top && y < box->top + KYMO_FLAME_ROW_PX)
            return box->is_rest ? KYMO_FLAME_NO_NODE : box->node;
    }
    return KYMO_FLAME_NO_NODE;
}

double kymo_flame_measure(const KymoFlame *flame)
{
    g_autoptr(GArray) boxes = lay_out(flame);
    double height = 0;
    for (guint i = 0; i < boxes->len; i++)
        height =
            MAX(height, g_array_index(boxes, Box, i).top + flame->scroll_y + KYMO_FLAME_ROW_PX);
    return height;
}

guint32 kymo_flame_step(const KymoFlame *flame, KymoFlameStep step)
{
    const KymoCallNode *nodes = flame->tree->nodes, *from = &nodes[flame->outlined];
    if (step == KYMO_FLAME_UP)
        return from->parent;
    g_autoptr(GArray) boxes = lay_out(flame);
    guint32 found = flame->outlined;
    gboolean is_past = FALSE;
    /* The boxes of one row are laid out from left to right. */
    for (guint i = 0; i < boxes->len; i++) {
        const Box *box = &g_array_index(boxes, Box, i);
        const KymoCallNode *node = &nodes[box->node];
        gboolean is_beside = node->depth == from->depth && node != from;
        is_past |= node == from;
        if (box->is_rest || box->node == KYMO_CALL_ROOT)
            continue;
        if (step == KYMO_FLAME_DOWN ? node->parent == flame->outlined
                                    : step == KYMO_FLAME_RIGHT && is_beside && is_past)
            return box->node;
        if (step == KYMO_FLAME_LEFT && is_beside && !is_past)
            found = box->node;
    }
    return found;
}
