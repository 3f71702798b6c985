/* Folded stacks: lines such as "main;parse;lex 42". They are merged into one tree, and each node
 * becomes a block as long as its weight. */
#include "schema/index-map.h"
#include "schema/node.h"
#include "viewer/formats/import-formats.h"

#include <math.h>
#include <string.h>

enum { MOST_NODES = 8 << 20, MOST_LINE_BYTES = 16 << 20, MOST_SCALE = 1000000000 };

/* Up to this, a double holds every integer. */
#define MOST_WEIGHT 9007199254740992.0

#define LINE_ENDS "\r\n"

typedef struct {
    guint32 parent, descriptor;
    double weight;
    gint64 end_ns, total; /* scaled, and with its children's */
    guint32 first_child, next_sibling;
} Node;

typedef struct {
    KymoImporter *importer;
    gboolean has_two_weights;
    GArray *nodes; /* the root is first, and parents come before their children */
    KymoIndexMap children;
    double total;
    gint64 scale; /* the power of ten that makes every weight whole */
} Tree;

/* Cuts the last word off the line, if that is a weight. */
static gboolean take_weight(char *line, double *weight)
{
    char *word = g_strchomp(line) + strlen(line), *end;
    while (word > line && !g_ascii_isspace(word[-1]))
        word--;
    if (word == line || word[strspn(word, "0123456789.eE+-")] != '\0')
        return FALSE;
    *weight = g_ascii_strtod(word, &end);
    if (end == word || *end != '\0' || !(*weight >= 0 && isfinite(*weight)))
        return FALSE;
    word[-1] = '\0';
    return TRUE;
}

static gboolean is_comment(const char *line)
{
    return *line == '#' || g_str_has_prefix(line, "// ");
}

typedef struct {
    guint n_stacks, n_with_two_weights, n_with_callers, n_others;
} Survey;

static Survey survey(const char *head, gsize size)
{
    Survey counts = {0};
    g_auto(GStrv) lines = g_strsplit_set(head, LINE_ENDS, -1);
    double weight;
    /* The last line of a full head may be cut. */
    gboolean is_whole = size < KYMO_HEAD_BYTES / 2;
    for (char **line = lines; line[0] != NULL && (is_whole || line[1] != NULL); line++) {
        if (is_comment(*line) || *g_strchomp(*line) == '\0')
            continue;
        gboolean is_stack = take_weight(*line, &weight);
        counts.n_stacks += is_stack;
        counts.n_others += !is_stack;
        counts.n_with_callers += is_stack && strchr(*line, ';') != NULL;
        counts.n_with_two_weights += is_stack && take_weight(*line, &weight);
    }
    return counts;
}

static gboolean recognise(const char *head, gsize size)
{
    if (strlen(head) < size)
        return FALSE;
    Survey counts = survey(head, size);
    return counts.n_stacks > counts.n_others ||
           (counts.n_with_callers > 0 && counts.n_with_callers * 4 >= counts.n_others);
}

static Node *node_at(const Tree *tree, guint32 index)
{
    return &g_array_index(tree->nodes, Node, index);
}

static guint32 find_child(Tree *tree, guint32 parent, const char *name)
{
    guint32 descriptor = kymo_importer_describe(tree->importer, KYMO_KIND_BLOCK, name, "", NULL);
    guint32 index =
        kymo_index_map_add(&tree->children, (guint64)parent << 32 | descriptor, tree->nodes->len);
    if (index == tree->nodes->len)
        g_array_append_vals(tree->nodes, &(Node){.parent = parent, .descriptor = descriptor}, 1);
    return index;
}

static gboolean is_whole_at(double weight, gint64 scale)
{
    double scaled = weight * (double)scale;
    return fabs(scaled - round(scaled)) <= scaled * 1e-14;
}

static void add_line(Tree *tree, char *line)
{
    double weight, first_weight;
    if (*g_strchomp(line) == '\0')
        return;
    if (is_comment(line) || !take_weight(line, &weight)) {
        kymo_importer_skip(tree->importer, 1, "a line was not a stack with a weight");
        return;
    }
    if (tree->has_two_weights && take_weight(line, &first_weight))
        kymo_importer_skip(tree->importer, 1,
                           "the first of a line's two weights; to see a difference, compare the "
                           "two files that this one was made from");
    guint32 index = 0, depth = 0;
    for (char *rest = g_strstrip(line); rest != NULL && *rest != '\0'; depth++) {
        if (depth == KYMO_MAX_DEPTH) {
            kymo_importer_skip(tree->importer, 1, "the part of a stack past 100,000 frames");
            break;
        }
        index = find_child(tree, index, strsep(&rest, ";"));
    }
    index = index != 0 ? index : find_child(tree, 0, "(no stack)");
    node_at(tree, index)->weight += weight;
    tree->total += weight;
    while (tree->scale < MOST_SCALE && !is_whole_at(weight, tree->scale))
        tree->scale *= 10;
}

static gboolean read_lines(Tree *tree, KymoInput *input, GError **error)
{
    enum { PIECE_BYTES = 1 << 20 };
    g_autoptr(GString) text = g_string_new(NULL);
    for (gssize got = PIECE_BYTES; got == PIECE_BYTES;) {
        gsize n_kept = text->len;
        g_string_set_size(text, n_kept + PIECE_BYTES);
        got = kymo_input_read(input, text->str + n_kept, PIECE_BYTES, error);
        if (got < 0)
            return FALSE;
        g_string_set_size(text, n_kept + got);
        if (strlen(text->str) < text->len)
            return kymo_input_fail(input, error, "it is not text: it has a zero byte");
        char *line = text->str;
        for (char *end; (end = strpbrk(line, LINE_ENDS)) != NULL; line = end + 1) {
            *end = '\0';
            add_line(tree, line);
        }
        g_string_erase(text, 0, line - text->str);
        if (text->len > MOST_LINE_BYTES)
            return kymo_input_fail(input, error, "a line is longer than 16 MiB");
        if (tree->nodes->len > MOST_NODES)
            return kymo_input_fail(input, error, "it has over 8 million different call paths");
    }
    if (!kymo_input_was_cut(input))
        add_line(tree, text->str);
    return tree->total <= MOST_WEIGHT ||
           kymo_input_fail(input, error, "its weights add up to more than 2^53");
}

static void scale_and_link(Tree *tree)
{
    KymoImporter *importer = tree->importer;
    while (tree->total * (double)tree->scale > MOST_WEIGHT)
        tree->scale /= 10;
    for (guint32 i = tree->nodes->len; --i > 0;) {
        Node *node = node_at(tree, i);
        gint64 own = llround(node->weight * (double)tree->scale);
        kymo_importer_skip(importer, own == 0 && node->weight > 0,
                           "a weight was too small to keep");
        node->total += own;
        Node *parent = node_at(tree, node->parent);
        parent->total += node->total;
        node->next_sibling = parent->first_child;
        parent->first_child = i;
    }
    kymo_writer_set_meta(kymo_importer_get_writer(importer), "weight_scale", KYMO_INT(tree->scale));
}

/* Depth first, which is the order that they begin in. A node's own weight follows its children. */
static void add_blocks(const Tree *tree)
{
    guint32 process = kymo_importer_add_process(tree->importer, 0, "Folded stacks");
    KymoImportBlock block = {
        .thread = kymo_importer_add_thread(tree->importer, process, 0, "Stacks"), .level = 1};
    for (guint32 index = node_at(tree, 0)->first_child; index != 0;) {
        Node *node = node_at(tree, index);
        block.descriptor = node->descriptor;
        block.end_ns = node->end_ns = block.start_ns + node->total;
        kymo_importer_add_block(tree->importer, &block);
        if (node->first_child != 0) {
            index = node->first_child;
            block.level++;
            continue;
        }
        for (; node->next_sibling == 0 && node->parent != 0; block.level--)
            node = node_at(tree, node->parent);
        index = node->next_sibling;
        block.start_ns = node->end_ns;
    }
}

static gboolean read_stacks(KymoImporter *importer, KymoInput *input, GError **error)
{
    gsize size;
    const char *head = kymo_input_get_head(input, &size);
    Survey counts = survey(head, size);
    g_autoptr(GArray) nodes = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(Node)), 1);
    /* A frame's name may end in a number too, but hardly every line's. */
    Tree tree = {importer, counts.n_with_two_weights == counts.n_stacks, nodes, .scale = 1};
    gboolean done = read_lines(&tree, input, error);
    kymo_index_map_clear(&tree.children);
    if (!done)
        return FALSE;
    scale_and_link(&tree);
    add_blocks(&tree);
    return TRUE;
}

const KymoImportFormat kymo_folded_format = {
    .name = "folded stacks",
    .recognise = recognise,
    .read = read_stacks,
};
