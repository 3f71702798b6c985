#include "viewer/analysis/call-graph.h"
#include "viewer/analysis/compare-costs.h"
#include "viewer/analysis/compare-durations.h"
#include "viewer/analysis/edition.h"
#include "viewer/analysis/range-totals.h"
#include "viewer/cli/command.h"
#include "viewer/cli/open.h"
#include "viewer/cli/sample-scope.h"
#include "viewer/cli/warnings.h"
#include "viewer/draw/compare.h"
#include "viewer/draw/flame.h"
#include "viewer/draw/frame-chart.h"
#include "viewer/draw/labels.h"
#include "viewer/draw/picture.h"
#include "viewer/draw/timeline.h"

#define MIN_WIDTH_PX 200
#define MIN_HEIGHT_PX 60
#define DEFAULT_WIDTH_PX 1600
#define MAX_FITTED_HEIGHT_PX 2000

static char *view_option, *size_option, *output_option, *search_option;
static gboolean dark_option;
static double budget_option = KYMO_DEFAULT_BUDGET_NS / 1e6;
static KymoCallShape shape_option;
static KymoSampleScope sample_scope;
static KymoLeastEffectOptions least_effects;

typedef struct {
    const KymoTheme *theme;
    int width, height; /* the height is 0 until it is given or fitted */
    KymoPicture *file;
} Picture;

/* Unless --size was given, the picture gets the height that its content wants. */
static cairo_t *begin_picture(Picture *picture, double wanted_height)
{
    if (picture->height == 0)
        picture->height = (int)CLAMP(wanted_height, 2 * MIN_HEIGHT_PX, MAX_FITTED_HEIGHT_PX);
    return kymo_picture_begin(picture->file, picture->width, picture->height);
}

static cairo_t *begin_view(Picture *picture, KymoTimelineView *view, double wanted_height)
{
    cairo_t *cr = begin_picture(picture, wanted_height);
    view->width = picture->width;
    view->height = picture->height;
    kymo_timeline_view_set_theme(view, picture->theme);
    return cr;
}

static gboolean refuse(GError **error, const char *subject, const char *cause)
{
    g_set_error(error, KYMO_ERROR, KYMO_ERROR_FAILED, "%s: %s", subject, cause);
    return FALSE;
}

static KymoTrace *open_only_trace(const KymoArguments *arguments, GError **error)
{
    if (arguments->n_operands > 1) {
        refuse(error, arguments->operands[1], "only --view compare and flame take a second trace");
        return NULL;
    }
    g_autoptr(KymoTrace) trace = kymo_open_operand(arguments->operands[0], error);
    if (trace == NULL || !kymo_print_warnings(trace, KYMO_FORMAT_JSON, error))
        return NULL;
    return g_steal_pointer(&trace);
}

static gboolean show_range(KymoTimelineView *view, const KymoArguments *arguments, GError **error)
{
    if (arguments->to_ns != G_MAXINT64)
        view->visible = view->whole;
    if (arguments->from_ns != G_MININT64)
        view->visible.from_ns = CLAMP(arguments->from_ns, -KYMO_TIME_LIMIT_NS, KYMO_TIME_LIMIT_NS);
    if (arguments->to_ns != G_MAXINT64)
        view->visible.to_ns = CLAMP(arguments->to_ns, -KYMO_TIME_LIMIT_NS, KYMO_TIME_LIMIT_NS);
    return view->visible.from_ns < view->visible.to_ns ||
           refuse(error, arguments->operands[0], "the range lies outside the trace");
}

static gboolean draw_flame(KymoTrace *trace, const KymoArguments *arguments, Picture *picture,
                           GError **error)
{
    KymoTotalsQuery query = {.from_ns = arguments->from_ns, .to_ns = arguments->to_ns};
    if (!kymo_sample_scope_apply(&sample_scope, trace, &query, error))
        return FALSE;
    shape_option.by_thread &= query.thread == 0;
    g_autoptr(KymoTotals) totals = kymo_range_totals(trace, &query, error);
    g_autoptr(KymoCallTree) tree =
        totals ? kymo_call_graph_query(trace, &query, totals, shape_option, error) : NULL;
    if (tree == NULL)
        return FALSE;
    KymoCallMatches matches =
        search_option ? kymo_call_graph_search(tree, search_option) : (KymoCallMatches){0};
    KymoFlame flame = {
        .tree = tree, .theme = picture->theme, .width = picture->width, .matches = matches.nodes};
    cairo_t *cr = begin_picture(picture, kymo_flame_measure(&flame));
    flame.height = picture->height;
    kymo_flame_draw(&flame, cr);
    if (search_option != NULL) {
        g_autofree char *text = kymo_call_matches_describe(&matches);
        double width = kymo_label_width(KYMO_FONT_BOLD, text) + 6;
        kymo_set_color(cr, picture->theme->text, 1);
        kymo_label_draw(cr, KYMO_FONT_BOLD, text, flame.width - width, KYMO_FLAME_ROW_PX / 2.0,
                        width);
    }
    g_free(matches.nodes);
    return TRUE;
}

static gboolean render_flame(const KymoArguments *arguments, Picture *picture, GError **error)
{
    g_autoptr(KymoTrace) trace = open_only_trace(arguments, error);
    return trace != NULL && draw_flame(trace, arguments, picture, error);
}

static gboolean render_timeline(const KymoArguments *arguments, Picture *picture, GError **error)
{
    g_autoptr(KymoTrace) trace = open_only_trace(arguments, error);
    if (trace != NULL && kymo_trace_get_info(trace)->weight_scale > 0)
        return view_option == NULL ? draw_flame(trace, arguments, picture, error)
                                   : refuse(error, arguments->operands[0],
                                            "it has weights and no times; use --view flame");
    g_autoptr(KymoEdition) edition = trace ? kymo_edition_read(trace, NULL, error) : NULL;
    if (edition == NULL)
        return FALSE;
    const KymoTimeline *timeline = edition->timeline;
    g_autoptr(KymoTimelineView) view = kymo_timeline_view_new(timeline);
    if (!show_range(view, arguments, error))
        return FALSE;
    cairo_t *cr = begin_view(picture, view, kymo_timeline_view_measure(view));
    g_autoptr(KymoSliceQuery) query = kymo_timeline_view_plan(view, 0);
    g_autoptr(KymoSlice) slice = kymo_timeline_query(timeline, trace, query, error);
    if (slice != NULL)
        kymo_timeline_view_draw(view, slice, cr);
    return slice != NULL;
}

static gboolean render_frames(const KymoArguments *arguments, Picture *picture, GError **error)
{
    if (!(budget_option >= 1e-6 && budget_option <= 1e9))
        return refuse(error, "--budget", "give milliseconds, above 0 and up to 1e9");
    g_autoptr(KymoTrace) trace = open_only_trace(arguments, error);
    g_autoptr(KymoTimeline) timeline = trace ? kymo_timeline_new(trace, error) : NULL;
    if (timeline == NULL || !kymo_trace_check_paired(timeline->info, error))
        return FALSE;
    if (timeline->info->n_frames == 0)
        return refuse(error, arguments->operands[0], "it has no frames; KYMO_FRAME marks them");
    g_autoptr(KymoTimelineView) view = kymo_timeline_view_new(timeline);
    if (!show_range(view, arguments, error))
        return FALSE;
    cairo_t *cr = begin_view(picture, view, 500);
    return kymo_frames_draw_page(trace, view, llround(budget_option * 1e6), cr, error);
}

/* Just the differential flame graph. */
static void draw_difference(const KymoExplanation *explanation, Picture *picture)
{
    KymoCompareView view = {picture->theme, picture->width, 0, 0};
    KymoFlame flame = kymo_compare_flame(&view, explanation->tree, KYMO_CALL_ROOT);
    cairo_t *cr = begin_picture(picture, KYMO_COMPARE_HEADING_PX + kymo_flame_measure(&flame));
    flame.height = picture->height - KYMO_COMPARE_HEADING_PX;
    kymo_compare_flame_draw_captioned(&flame, cr, kymo_compare_flame_caption(explanation));
}

static gboolean render_compare(const KymoArguments *arguments, Picture *picture, GError **error)
{
    if (arguments->n_operands != 2)
        return refuse(error, "--view compare", "give two traces, the base and the new one");
    gboolean is_flame = g_strcmp0(view_option, "flame") == 0;
    g_autoptr(KymoLeastEffects) effects = kymo_least_effects_new_for_options(&least_effects, error);
    g_autoptr(KymoTrace) base = effects ? kymo_open_operand(arguments->operands[0], error) : NULL;
    g_autoptr(KymoTrace) new = base ? kymo_open_operand(arguments->operands[1], error) : NULL;
    KymoTrace *traces[] = {base, new};
    const KymoTotalsQuery *scopes = arguments->sides;
    g_autoptr(KymoComparison) comparison =
        new ? kymo_comparison_new_within(traces, scopes, KYMO_DEFAULT_LEAST_EFFECT, error) : NULL;
    if (comparison == NULL || !kymo_comparison_check_ranges(comparison, traces, scopes, error) ||
        (!is_flame && !kymo_comparison_read_durations(comparison, traces, scopes, error)) ||
        (!is_flame && !kymo_comparison_read_costs(comparison, traces, scopes, error)))
        return FALSE;
    kymo_comparison_judge(comparison, effects);
    g_autoptr(KymoPathComparison) paths =
        kymo_path_comparison_new(traces, scopes, comparison, error);
    if (paths == NULL)
        return FALSE;
    g_autoptr(KymoChangeList) list = kymo_change_list_new(
        comparison, kymo_comparison_first_list(comparison), search_option ? search_option : "");
    if (search_option != NULL && list->rows->len == 0)
        return refuse(error, search_option, "no benchmark or name holds this text");
    g_autoptr(KymoExplanation) explanation =
        kymo_path_comparison_explain(paths, kymo_change_list_benchmark(list), NULL);
    if (is_flame) {
        draw_difference(explanation, picture);
        return TRUE;
    }
    cairo_t *cr =
        begin_picture(picture, kymo_compare_measure_all(list, explanation, picture->width));
    kymo_compare_draw_all(&(KymoCompareView){picture->theme, picture->width, picture->height, 0},
                          list, explanation, cr);
    return TRUE;
}

static const struct {
    const char *name;
    gboolean (*render)(const KymoArguments *arguments, Picture *picture, GError **error);
} views[] = {
    {"timeline", render_timeline},
    {"frames", render_frames},
    {"flame", render_flame},
    {"compare", render_compare},
};

static gboolean parse_size(const char *text, Picture *picture, GError **error)
{
    g_auto(GStrv) sides = g_strsplit(text, "x", 2);
    gint64 width, height;
    if (g_strv_length(sides) != 2 ||
        !g_ascii_string_to_signed(sides[0], 10, MIN_WIDTH_PX, KYMO_PICTURE_MAX_SIDE_PX, &width,
                                  NULL) ||
        !g_ascii_string_to_signed(sides[1], 10, MIN_HEIGHT_PX, KYMO_PICTURE_MAX_SIDE_PX, &height,
                                  NULL)) {
        g_set_error(error, KYMO_ERROR, KYMO_ERROR_FAILED,
                    "--size %s: give WIDTHxHEIGHT, from %dx%d to %dx%d", text, MIN_WIDTH_PX,
                    MIN_HEIGHT_PX, KYMO_PICTURE_MAX_SIDE_PX, KYMO_PICTURE_MAX_SIDE_PX);
        return FALSE;
    }
    picture->width = (int)width;
    picture->height = (int)height;
    return TRUE;
}

static gboolean render(const KymoArguments *arguments, GError **error)
{
    if (output_option == NULL)
        return refuse(error, "render", "name the picture with -o FILE.png or -o FILE.svg");
    g_autoptr(KymoPicture) file = kymo_picture_new(output_option, 1, error);
    if (file == NULL)
        return FALSE;
    Picture picture = {kymo_theme_get(dark_option), DEFAULT_WIDTH_PX, 0, file};
    if (size_option != NULL && !parse_size(size_option, &picture, error))
        return FALSE;
    const char *name = view_option                 ? view_option
                       : arguments->n_operands > 1 ? "compare"
                                                   : "timeline";
    if (arguments->n_operands > 1 && g_str_equal(name, "flame"))
        name = "compare";
    gboolean is_flame = g_str_equal(name, "flame"), is_compare = g_str_equal(name, "compare");
    if ((shape_option.bottom_up || shape_option.by_thread || (search_option && !is_compare)) &&
        !is_flame)
        return refuse(error, name,
                      "--bottom-up, --by-thread and --search need --view flame, of one trace");
    if ((sample_scope.is_asked || sample_scope.block != 0) && !is_flame)
        return refuse(error, name, "--samples and --block need --view flame, of one trace");
    if (arguments->has_side_ranges && !is_compare)
        return refuse(error, name, "--base-from, --new-from and the like need two traces");
    for (gsize i = 0; i < G_N_ELEMENTS(views); i++) {
        if (g_str_equal(name, views[i].name))
            return views[i].render(arguments, &picture, error) && kymo_picture_save(file, error);
    }
    return refuse(error, name, "--view takes timeline, frames, flame or compare");
}

static int run(const KymoArguments *arguments, GError **error)
{
    return render(arguments, error) ? KYMO_EXIT_DONE : KYMO_EXIT_ERROR;
}

const KymoCommand kymo_render_command = {
    .name = "render",
    .operands = "TRACE [NEW] -o FILE",
    .summary = "Draw a timeline, frame chart, flame graph or comparison as PNG or SVG",
    .details = "Without --size a picture is 1600 pixels wide and as high as it needs, up to 2000.",
    .min_operands = 1,
    .max_operands = 2,
    .flags = KYMO_TAKES_RANGE | KYMO_TAKES_SIDE_RANGES,
    .options =
        (const GOptionEntry[]){
            {"view", 0, 0, G_OPTION_ARG_STRING, &view_option, "timeline, frames, flame or compare",
             "VIEW"},
            {"size", 0, 0, G_OPTION_ARG_STRING, &size_option, "The size in pixels", "WxH"},
            {"dark", 0, 0, G_OPTION_ARG_NONE, &dark_option, "Use the dark theme", NULL},
            {"bottom-up", 0, 0, G_OPTION_ARG_NONE, &shape_option.bottom_up,
             "Flame graph: self time on top, callers below", NULL},
            {"by-thread", 0, 0, G_OPTION_ARG_NONE, &shape_option.by_thread,
             "Flame graph: keep threads apart", NULL},
            {"search", 0, 0, G_OPTION_ARG_STRING, &search_option,
             "Highlight names with this text, or compare only those", "TEXT"},
            KYMO_SAMPLE_SCOPE_OPTIONS(sample_scope),
            KYMO_LEAST_EFFECT_OPTIONS(least_effects),
            {"budget", 0, 0, G_OPTION_ARG_DOUBLE, &budget_option,
             "Frames: the time that one may take", "MS"},
            {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output_option, "A .png or .svg file",
             "FILE"},
            G_OPTION_ENTRY_NULL,
        },
    .run = run,
};
