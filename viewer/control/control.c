#include "viewer/control/control.h"

#include "schema/destination.h"
#include "viewer/control/control-private.h"

#define TAKE_TURN(control) \
    g_autoptr(GRecMutexLocker) turn_ = g_rec_mutex_locker_new(&(control)->turn)

const char *kymo_program_state_name(KymoProgramState state)
{
    static const char *const names[] = {"listening", "recording", "paused", "ended", "unreachable"};
    return names[state];
}

void kymo_program_free(KymoProgram *program)
{
    if (program == NULL)
        return;
    g_free(program->name);
    g_free(program->recording);
    g_free(program->output);
    g_free(program->finished);
    g_free(program->failure);
    g_free(program->local_path);
    g_free(program);
}

static char *dup_unless_empty(const char *text)
{
    return *text != '\0' ? g_strdup(text) : NULL;
}

static KymoProgram *program_new(GVariant *status)
{
    KymoProgram *program = g_new0(KymoProgram, 1);
    const char *name, *recording, *output, *finished, *failure;
    guint32 state;
    g_variant_get(status, "(i^&ayaiuuux^&ay^&ay^&ay^&ayu)", &program->pid, &name, NULL,
                  &program->n_processes, &state, &program->trace, &program->now_ns, &recording,
                  &output, &finished, &failure, &program->flags);
    program->state = MIN(state, KYMO_PROGRAM_UNREACHABLE);
    program->name = g_utf8_make_valid(name, -1);
    program->recording = dup_unless_empty(recording);
    program->output = dup_unless_empty(output);
    program->finished = dup_unless_empty(finished);
    program->failure = *failure != '\0' ? g_utf8_make_valid(failure, -1) : NULL;
    return program;
}

KymoControl *kymo_control_new(const char *via)
{
    KymoControl *control = g_new0(KymoControl, 1);
    g_rec_mutex_init(&control->turn);
    control->via = via ? kymo_via_new(via) : NULL;
    control->agent = KYMO_AGENT_NEW;

    return control;
}

void kymo_control_free(KymoControl *control)
{
    if (control == NULL)
        return;
    g_clear_pointer(&control->via, kymo_via_free);
    kymo_agent_clear(&control->agent);
    kymo_control_remove_copies(control);
    g_rec_mutex_clear(&control->turn);
    g_free(control);
}

void kymo_control_cancel(KymoControl *control)
{
    kymo_link_cancel(&control->agent.recorder);
    kymo_link_cancel(&control->agent.passing);
    if (control->via != NULL)
        kymo_link_cancel(kymo_via_get_link(control->via));
}

GVariant *kymo_control_call(KymoControl *control, const char *verb, GVariant *body,
                            const char *type, GError **error)
{
    TAKE_TURN(control);
    g_autoptr(GVariant) request = g_variant_ref_sink(body ? body : g_variant_new("()"));
    g_autoptr(GError) failure = NULL;
    g_autoptr(GVariant) answer = control->via
                                     ? kymo_via_call(control->via, verb, request, &failure)
                                     : kymo_agent_answer(&control->agent, verb, request, &failure);
    if (g_atomic_int_get(&control->agent.recorder.is_cancelled))
        g_set_error_literal(error, KYMO_ERROR, KYMO_ERROR_CANCELLED, "cancelled");
    else if (answer != NULL && kymo_wire_check(answer, type, &failure))
        return g_steal_pointer(&answer);
    else if (control->pid != 0 &&
             (control->via == NULL || kymo_via_get_link(control->via)->fd >= 0))
        g_propagate_prefixed_error(error, g_steal_pointer(&failure), "pid %d: ", control->pid);
    else
        g_propagate_error(error, g_steal_pointer(&failure));
    return NULL;
}

gboolean kymo_control_order(KymoControl *control, const char *verb, GVariant *body, GError **error)
{
    g_autoptr(GVariant) answer = kymo_control_call(control, verb, body, "*", error);
    return answer != NULL;
}

static KymoProgram *call_for_status(KymoControl *control, const char *verb, GVariant *body,
                                    GError **error)
{
    g_autoptr(GVariant) status = kymo_control_call(control, verb, body, KYMO_STATUS_TYPE, error);
    return status ? program_new(status) : NULL;
}

static int compare_pids(gconstpointer a, gconstpointer b)
{
    int first = (*(KymoProgram *const *)a)->pid, second = (*(KymoProgram *const *)b)->pid;
    return (first > second) - (first < second);
}

GPtrArray *kymo_control_list_programs(KymoControl *control, GError **error)
{
    g_autoptr(GVariant) all =
        kymo_control_call(control, "programs", NULL, "a" KYMO_STATUS_TYPE, error);
    if (all == NULL)
        return NULL;
    GPtrArray *programs = g_ptr_array_new_with_free_func((GDestroyNotify)kymo_program_free);
    for (gsize i = 0; i < g_variant_n_children(all); i++) {
        g_autoptr(GVariant) status = g_variant_get_child_value(all, i);
        g_ptr_array_add(programs, program_new(status));
    }
    g_ptr_array_sort(programs, compare_pids);
    return programs;
}

KymoProgram *kymo_control_attach(KymoControl *control, int pid, GError **error)
{
    TAKE_TURN(control);
    control->pid = pid;
    control->mirrored_trace = control->fetched_trace = 0;
    return call_for_status(control, "attach", g_variant_new_int32(pid), error);
}

KymoProgram *kymo_control_get_status(KymoControl *control, GError **error)
{
    return call_for_status(control, "status", NULL, error);
}

KymoProgram *kymo_control_refresh(KymoControl *control, GError **error)
{
    TAKE_TURN(control);
    g_autoptr(KymoProgram) program = call_for_status(control, "refresh", NULL, error);
    if (program == NULL)
        return NULL;
    /* The last trace of a program that listens may have been moved away long ago. */
    if (control->via != NULL) {
        if (!kymo_control_copy_trace(control, program, error))
            return NULL;
    } else if (program->recording != NULL) {
        program->local_path = g_strdup(program->recording);
    } else if (program->finished != NULL && g_file_test(program->finished, G_FILE_TEST_EXISTS)) {
        program->local_path = g_strdup(program->finished);
    }
    return g_steal_pointer(&program);
}

static void descriptor_clear(gpointer data)
{
    KymoLiveDescriptor *descriptor = data;
    g_free(descriptor->name);
    g_free(descriptor->file);
}

GArray *kymo_control_list_descriptors(KymoControl *control, GError **error)
{
    g_autoptr(GVariant) all =
        kymo_control_call(control, "list", NULL, "a" KYMO_DESCRIPTOR_TYPE, error);
    if (all == NULL)
        return NULL;
    GArray *descriptors = g_array_new(FALSE, FALSE, sizeof(KymoLiveDescriptor));
    g_array_set_clear_func(descriptors, descriptor_clear);
    GVariantIter rows;
    g_variant_iter_init(&rows, all);
    KymoLiveDescriptor one;
    for (guint32 kind, mode;
         g_variant_iter_next(&rows, KYMO_DESCRIPTOR_TYPE, &one.key, &one.id, &kind, &one.name,
                             &one.file, &one.line, &one.color, &mode);) {
        one.kind = MIN(kind, KYMO_KIND_COUNT - 1);
        one.mode = kymo_mode_words(mode)->mode;
        g_array_append_val(descriptors, one);
    }
    return descriptors;
}

gboolean kymo_control_add_rule(KymoControl *control, KymoMode mode, const char *glob,
                               guint *n_matched, GError **error)
{
    g_autoptr(GVariant) count =
        kymo_control_call(control, "rule", g_variant_new("(u^ay)", mode, glob), "u", error);
    if (count != NULL && n_matched != NULL)
        *n_matched = g_variant_get_uint32(count);
    return count != NULL;
}

gboolean kymo_control_set_mode(KymoControl *control, const guint32 *keys, gsize n_keys,
                               KymoMode mode, GError **error)
{
    GVariant *array = g_variant_new_fixed_array(G_VARIANT_TYPE_UINT32, keys, n_keys, sizeof *keys);
    return kymo_control_order(control, "mode", g_variant_new("(u@au)", mode, array), error);
}

KymoProgram *kymo_control_start(KymoControl *control, const KymoStartOptions *options,
                                GError **error)
{
    KymoStartOptions asked = options ? *options : (KymoStartOptions){0};
    g_autoptr(GString) output = g_string_new(asked.output);
    /* The recorder would take a relative path from the program's folder. */
    if (control->via == NULL && output->len > 0 && !g_path_is_absolute(output->str)) {
        g_autofree char *here = g_get_current_dir();
        g_string_assign(output, here);
        g_string_replace(output, "%", "%%", 0);
        g_string_append_printf(output, "/%s", asked.output);
    }
    return call_for_status(
        control, "start",
        g_variant_new("(^ayxxb)", output->str, asked.duration_ns, asked.flight_bytes, asked.drop),
        error);
}

gboolean kymo_control_stop(KymoControl *control, GError **error)
{
    return kymo_control_order(control, "stop", NULL, error);
}

gboolean kymo_control_snapshot(KymoControl *control, const char *path, GError **error)
{
    TAKE_TURN(control);
    g_autofree char *output = kymo_destination_resolve(path, error);
    return output != NULL &&
           (control->via
                ? kymo_control_copy_snapshot(control, output, error)
                : kymo_control_order(control, "snapshot", g_variant_new_bytestring(output), error));
}

KymoProgram *kymo_control_finish(KymoControl *control, GError **error)
{
    return call_for_status(control, "finish", NULL, error);
}
