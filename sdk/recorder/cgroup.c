#include "sdk/recorder/cgroup.h"

#include "sdk/recorder/kernel-files.h"

#include <math.h>

/* Version 1 writes "no memory limit" as a number just under 2^63. */
#define LEAST_UNLIMITED 0x1p62

/* The file's number at an index, or INFINITY for "max", -1 or no file. */
static double read_limit(const char *folder, const char *name, guint index)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autofree char *text = kymo_kernel_file_read(path);
    g_auto(GStrv) words = g_strsplit(text ? text : "", " ", -1);
    double limit = index < g_strv_length(words) ? g_ascii_strtod(words[index], NULL) : 0;
    return limit > 0 && limit < LEAST_UNLIMITED ? limit : INFINITY;
}

static void tighten_cpus(KymoCgroupLimits *limits, double quota, double period)
{
    if (isfinite(period))
        limits->cpus = fmin(limits->cpus, quota / period);
}

static void tighten(KymoCgroupLimits *limits, const char *folder, gboolean unified)
{
    if (unified)
        tighten_cpus(limits, read_limit(folder, "cpu.max", 0), read_limit(folder, "cpu.max", 1));
    else
        tighten_cpus(limits, read_limit(folder, "cpu.cfs_quota_us", 0),
                     read_limit(folder, "cpu.cfs_period_us", 0));
    limits->memory_bytes =
        fmin(limits->memory_bytes,
             read_limit(folder, unified ? "memory.max" : "memory.limit_in_bytes", 0));
}

static gboolean list_has(const char *list, const char *item)
{
    g_auto(GStrv) items = g_strsplit(list, ",", -1);
    return *item == '\0' ? *list == '\0' : g_strv_contains((const char *const *)items, item);
}

/* The process's group under a controller, which is "" for version 2. (transfer full) */
static char *find_group(const char *groups, const char *controller)
{
    g_auto(GStrv) lines = g_strsplit(groups, "\n", -1);
    for (char **line = lines; *line != NULL; line++) {
        g_auto(GStrv) fields = g_strsplit(*line, ":", 3);
        if (g_strv_length(fields) == 3 && list_has(fields[1], controller))
            return g_strdup(fields[2]);
    }
    return NULL;
}

/* A container may have only the part of the tree below root mounted. */
static void tighten_along(KymoCgroupLimits *limits, const char *groups, const char *controller,
                          const char *root, const char *mount_point)
{
    g_autofree char *group = find_group(groups, controller);
    gsize root_length = g_str_equal(root, "/") ? 0 : strlen(root);
    if (group == NULL || strncmp(group, root, root_length) != 0)
        return;
    char *below_root = group + root_length;
    if (*below_root != '/' && *below_root != '\0')
        return;

    for (char *end = strchr(below_root, '\0'); end != NULL; end = strrchr(below_root, '/')) {
        *end = '\0';
        g_autofree char *folder = g_strconcat(mount_point, below_root, NULL);
        tighten(limits, folder, *controller == '\0');
    }
}

/* line reads "ID PARENT DEVICE ROOT MOUNT-POINT ... - TYPE SOURCE OPTIONS". */
static void tighten_by_mount(KymoCgroupLimits *limits, const char *groups, const char *line)
{
    static const char *const controllers[] = {"cpu", "memory"};
    const char *separator = strstr(line, " - cgroup");
    if (separator == NULL)
        return;
    g_auto(GStrv) place = g_strsplit(line, " ", 6);
    g_auto(GStrv) kind = g_strsplit(separator + strlen(" - "), " ", 3);
    if (g_strv_length(place) < 6 || g_strv_length(kind) < 3)
        return;

    g_autofree char *root = g_strcompress(place[3]);
    g_autofree char *mount_point = g_strcompress(place[4]);
    if (g_str_equal(kind[0], "cgroup2"))
        tighten_along(limits, groups, "", root, mount_point);
    for (gsize i = 0; i < G_N_ELEMENTS(controllers); i++) {
        if (list_has(kind[2], controllers[i]))
            tighten_along(limits, groups, controllers[i], root, mount_point);
    }
}

KymoCgroupLimits kymo_cgroup_limits(const char *groups, const char *mounts)
{
    KymoCgroupLimits limits = {INFINITY, INFINITY};
    g_auto(GStrv) lines = g_strsplit(mounts, "\n", -1);
    for (char **line = lines; *line != NULL; line++)
        tighten_by_mount(&limits, groups, *line);
    return limits;
}
