#include "viewer/ui/sql-page.h"

#include "schema/sql/tables.h"
#include "viewer/analysis/names.h"
#include "viewer/analysis/script.h"
#include "viewer/analysis/units.h"
#include "viewer/ui/activity.h"
#include "viewer/ui/data-table.h"
#include "viewer/ui/messages.h"
#include "viewer/ui/scope-label.h"
#include "viewer/ui/template.h"

/* What a row without a duration shows of the timeline. */
#define INSTANT_NS 1000
#define READY_KEY "kymo-has-tables"

static const struct {
    const char *title, *sql;
} examples[] = {
    {"Slowest Blocks", "SELECT id, thread, name, text, ts, dur FROM blocks\n"
                       "WHERE ts BETWEEN :from AND :to -- the selected range\n"
                       "ORDER BY dur DESC LIMIT 100"},
    {"Time by Thread and Name",
     "SELECT thread, name, count(*) AS count, sum(self_dur) AS self_dur FROM blocks\n"
     "WHERE ts BETWEEN :from AND :to\n"
     "GROUP BY thread_id, name ORDER BY self_dur DESC"},
    {"Children of the Selected Block",
     "SELECT id, name, text, ts, dur, self_dur FROM blocks WHERE parent_id = :block"},
    {"Arguments", "SELECT block_id, name, key, value FROM args LIMIT 1000"},
    {"Peaks of Counters", "SELECT name, max(value) AS value, unit, ts FROM counters GROUP BY name"},
    {"Columns of a Table", "-- Tables: blocks, args, events, markers, counters, spans,\n"
                           "-- descriptors, environment, benchmark_samples, losses\n"
                           "SELECT name, type FROM pragma_table_info('blocks')"},
};

struct _KymoSqlPage {
    AdwBin parent_instance;
    GtkTextView *editor;
    GtkLabel *status;
    GMenu *examples_menu;
    KymoActivity *activity;
    KymoDataTable *table;

    KymoDocument *document;
    KymoScriptResult columns; /* of the listed rows; without their sheet */
};

G_DEFINE_FINAL_TYPE(KymoSqlPage, kymo_sql_page, ADW_TYPE_BIN)

typedef struct {
    KymoDocument *document;
    char *sql;
    KymoScriptScope scope;
    KymoScriptResult result;
    GError *failure; /* the user's to mend, so it is shown beside the query */
    gint64 elapsed_us;
} Job;

static gboolean run_job(gpointer data, KymoTrace *trace, GCancellable *cancellable, GError **error)
{
    Job *job = data;
    sqlite3 *db = kymo_trace_get_database(trace);
    if (g_object_get_data(G_OBJECT(job->document), READY_KEY) == NULL &&
        !kymo_sql_add_tables(db, trace, error))
        return FALSE;
    g_object_set_data(G_OBJECT(job->document), READY_KEY, db);
    gint64 start_us = g_get_monotonic_time();
    kymo_script_run(db, job->sql, &job->scope, kymo_job_report, cancellable, &job->result,
                    &job->failure);
    job->elapsed_us = g_get_monotonic_time() - start_us;
    return TRUE;
}

static void show_status(KymoSqlPage *self, const char *style, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    gtk_widget_set_css_classes(GTK_WIDGET(self->status), (const char *[]){style, NULL});
    gtk_widget_set_tooltip_text(GTK_WIDGET(self->status), valid);
    gtk_label_set_text(self->status, valid);
}

static void show_failure(KymoSqlPage *self, const char *message)
{
    const char *after_file = strstr(message, ": ");
    g_autofree char *file = after_file ? g_strndup(message, after_file - message) : NULL;
    show_status(self, "error", file && g_path_is_absolute(file) ? after_file + 2 : message);
}

static void finish_job(gpointer data, gpointer listener)
{
    const Job *job = data;
    const KymoScriptResult *result = &job->result;
    KymoSqlPage *self = listener;
    self->columns = *result;
    self->columns.sheet = NULL;
    kymo_data_table_set_sheet(self->table, NULL);
    kymo_data_table_set_sheet(self->table, result->sheet);
    if (job->failure != NULL) {
        show_failure(self, job->failure->message);
        return;
    }
    guint32 n_rows = result->sheet ? kymo_sheet_count(result->sheet) : 0;
    gboolean leads_on = n_rows > 0 && (result->block_column >= 0 || result->ts_column >= 0);
    g_autofree char *rows = kymo_format_quantity(n_rows, "row", "rows");
    g_autofree char *time = kymo_format_duration((double)job->elapsed_us * 1000);
    g_autofree char *text =
        result->is_cut
            ? g_strdup_printf("Only the first %s are shown; kymo sql gives them all", rows)
            : g_strdup_printf("%s in %s%s", rows, time,
                              leads_on ? " · double-click one to see it on the timeline" : "");
    show_status(self, result->is_cut ? "warning" : "dim-label", text);
}

static void free_job(gpointer data)
{
    g_autofree Job *job = data;
    g_free(job->sql);
    g_clear_pointer(&job->result.sheet, kymo_sheet_unref);
    g_clear_error(&job->failure);
}

static void run_query(KymoSqlPage *self)
{
    static const KymoJobOps ops = {run_job, finish_job, free_job};
    const KymoBlock *block = self->document->block;
    KymoRange scope = kymo_scope_of(self->document);
    Job job = {.document = self->document, .scope = {scope.from_ns, scope.to_ns, KYMO_NO_BLOCK}};
    if (block != NULL)
        job.scope.block_id =
            self->document->info->threads[block->thread].first_block_id + block->ordinal;
    g_object_get(gtk_text_view_get_buffer(self->editor), "text", &job.sql, NULL);
    show_status(self, "dim-label", "");
    kymo_activity_run(self->activity, self->document->workers[KYMO_WORKER_SQL], &ops,
                      g_memdup2(&job, sizeof job), self);
}

static gboolean read_number(KymoSqlPage *self, guint row, int column, gint64 *number)
{
    const KymoValue *cell =
        column >= 0 ? kymo_sheet_cell(kymo_data_table_get_sheet(self->table), row, column) : NULL;
    if (cell != NULL && cell->type == KYMO_VALUE_INT)
        *number = CLAMP(cell->integer, -KYMO_TIME_LIMIT_NS, KYMO_TIME_LIMIT_NS);
    else if (cell != NULL && cell->type == KYMO_VALUE_REAL)
        *number =
            llround(CLAMP(cell->real, -(double)KYMO_TIME_LIMIT_NS, (double)KYMO_TIME_LIMIT_NS));
    else
        return FALSE;
    return TRUE;
}

static void on_row_activated(KymoSqlPage *self, guint row)
{
    gint64 id = 0, ts = 0, dur = 0;
    const KymoThread *thread = read_number(self, row, self->columns.block_column, &id)
                                   ? kymo_thread_of_block(self->document->info, id)
                                   : NULL;
    if (thread != NULL)
        kymo_document_reveal_block(self->document, thread->id, id - thread->first_block_id);
    else if (!read_number(self, row, self->columns.ts_column, &ts))
        kymo_tell(self, "To lead to the timeline, a row needs a block's id, or ts");
    else if (read_number(self, row, self->columns.dur_column, &dur) && dur > 0)
        kymo_document_reveal_range(self->document, (KymoRange){ts, ts + dur});
    else
        kymo_document_reveal_range(self->document, (KymoRange){ts - INSTANT_NS, ts + INSTANT_NS});
}

/* It can be undone, so an example never costs the user a query. */
static void replace_text(KymoSqlPage *self, const char *text)
{
    GtkTextBuffer *buffer = gtk_text_view_get_buffer(self->editor);
    GtkTextIter start, end;
    gtk_text_buffer_begin_user_action(buffer);
    gtk_text_buffer_get_bounds(buffer, &start, &end);
    gtk_text_buffer_delete(buffer, &start, &end);
    gtk_text_buffer_insert(buffer, &start, text, -1);
    gtk_text_buffer_end_user_action(buffer);
}

static void act_example(GtkWidget *widget, const char *name, GVariant *sql)
{
    replace_text(KYMO_SQL_PAGE(widget), g_variant_get_string(sql, NULL));
    run_query(KYMO_SQL_PAGE(widget));
}

static gboolean on_key(KymoSqlPage *self, guint key, guint code, GdkModifierType state)
{
    if ((key != GDK_KEY_Return && key != GDK_KEY_KP_Enter) || !(state & GDK_CONTROL_MASK))
        return key == GDK_KEY_Escape && kymo_activity_cancel(self->activity);
    run_query(self);
    return TRUE;
}

static gboolean kymo_sql_page_grab_focus(GtkWidget *widget)
{
    return gtk_widget_grab_focus(GTK_WIDGET(KYMO_SQL_PAGE(widget)->editor));
}

static void kymo_sql_page_dispose(GObject *object)
{
    KymoSqlPage *self = KYMO_SQL_PAGE(object);
    G_OBJECT_CLASS(kymo_sql_page_parent_class)->dispose(object);
    if (self->document != NULL)
        kymo_worker_cancel(self->document->workers[KYMO_WORKER_SQL]);
    g_clear_object(&self->document);
}

static void kymo_sql_page_class_init(KymoSqlPageClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->dispose = kymo_sql_page_dispose;
    widget_class->grab_focus = kymo_sql_page_grab_focus;
    g_type_ensure(KYMO_TYPE_ACTIVITY);
    g_type_ensure(KYMO_TYPE_DATA_TABLE);
    KYMO_TEMPLATE("sql-page");
    KYMO_CHILD(KymoSqlPage, editor);
    KYMO_CHILD(KymoSqlPage, status);
    KYMO_CHILD(KymoSqlPage, examples_menu);
    KYMO_CHILD(KymoSqlPage, activity);
    KYMO_CHILD(KymoSqlPage, table);
    KYMO_CALLBACK(run_query);
    KYMO_CALLBACK(on_key);
    KYMO_CALLBACK(on_row_activated);
    gtk_widget_class_install_action(widget_class, "sql.example", "s", act_example);
}

static void kymo_sql_page_init(KymoSqlPage *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
    gtk_text_buffer_set_text(gtk_text_view_get_buffer(self->editor), examples[0].sql, -1);
    for (gsize i = 0; i < G_N_ELEMENTS(examples); i++) {
        g_autoptr(GMenuItem) item = g_menu_item_new(examples[i].title, NULL);
        g_menu_item_set_action_and_target(item, "sql.example", "s", examples[i].sql);
        g_menu_append_item(self->examples_menu, item);
    }
}

static void keep_query(KymoDocument *document, GtkTextBuffer *buffer)
{
    g_free(document->query);
    g_object_get(buffer, "text", &document->query, NULL);
}

GtkWidget *kymo_sql_page_new(KymoDocument *document)
{
    KymoSqlPage *self = g_object_new(KYMO_TYPE_SQL_PAGE, NULL);
    self->document = g_object_ref(document);
    GtkTextBuffer *buffer = gtk_text_view_get_buffer(self->editor);
    if (document->query != NULL)
        gtk_text_buffer_set_text(buffer, document->query, -1);
    kymo_listen_to(buffer, "changed", keep_query, document);
    return GTK_WIDGET(self);
}
