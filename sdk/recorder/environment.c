/* Facts about the machine and the process. */
#include "sdk/recorder/environment.h"

#include "sdk/recorder/cgroup.h"
#include "sdk/recorder/kernel-files.h"

#include <math.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>

#define CPU_FOLDER "/sys/devices/system/cpu/"

typedef struct {
    KymoFactSink sink;
    gpointer data;
    const char *name;
} Section;

/* Frees value, which is NULL if the fact is unknown. */
static void take_fact(const Section *section, const char *key, char *value)
{
    if (value != NULL && *value != '\0')
        section->sink(section->name, key, value, section->data);
    g_free(value);
}

static char *format_number(const char *format, double number)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    return g_strdup(g_ascii_formatd(text, sizeof text, format, number));
}

static char *format_memory(double bytes)
{
    return g_format_size_full((guint64)bytes, G_FORMAT_SIZE_IEC_UNITS);
}

/* "on" or "off" from a file that holds 0 or 1. */
static char *read_switch(const char *path, const char *when_on)
{
    g_autofree char *text = kymo_kernel_file_read(path);
    return text ? g_strdup(g_str_equal(text, when_on) ? "on" : "off") : NULL;
}

static char *read_cpu_model(void)
{
    g_autofree char *cpuinfo = kymo_kernel_file_read("/proc/cpuinfo");
    char *model = kymo_kernel_file_field(cpuinfo, "model name");
    if (model != NULL)
        return model;
    /* AArch64 gives only numbers. */
    g_autofree char *maker = kymo_kernel_file_field(cpuinfo, "CPU implementer");
    g_autofree char *part = kymo_kernel_file_field(cpuinfo, "CPU part");
    return maker && part ? g_strdup_printf("implementer %s, part %s", maker, part) : NULL;
}

static void describe_cpu(const Section *cpu)
{
    take_fact(cpu, "model", read_cpu_model());
    take_fact(cpu, "cores", g_strdup_printf("%d", get_nprocs()));
    take_fact(cpu, "smt", read_switch(CPU_FOLDER "smt/active", "1"));
    take_fact(cpu, "governor", kymo_kernel_file_read(CPU_FOLDER "cpu0/cpufreq/scaling_governor"));
    char *boost = read_switch(CPU_FOLDER "cpufreq/boost", "1");
    take_fact(cpu, "boost", boost ? boost : read_switch(CPU_FOLDER "intel_pstate/no_turbo", "0"));
}

static void describe_system(const Section *system)
{
    take_fact(system, "os", g_get_os_info(G_OS_INFO_KEY_PRETTY_NAME));
    struct utsname kernel;
    if (uname(&kernel) == 0) {
        take_fact(system, "kernel", g_strjoin(" ", kernel.sysname, kernel.release, NULL));
        take_fact(system, "architecture", g_strdup(kernel.machine));
    }
    take_fact(system, "clock source",
              kymo_kernel_file_read("/sys/devices/system/clocksource/clocksource0/"
                                    "current_clocksource"));
    double load = 0;
    if (getloadavg(&load, 1) == 1)
        take_fact(system, "load", format_number("%.2f", load));
}

void kymo_environment_of_machine(KymoFactSink sink, gpointer data)
{
    describe_cpu(&(Section){sink, data, "cpu"});
    struct sysinfo memory;
    if (sysinfo(&memory) == 0)
        take_fact(&(Section){sink, data, "memory"}, "total",
                  format_memory((double)memory.totalram * memory.mem_unit));
    describe_system(&(Section){sink, data, "system"});
}

static char *read_process_file(int pid, const char *name)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, name);
    char *text = NULL;
    g_file_get_contents(path, &text, NULL, NULL);
    return text;
}

void kymo_environment_of_process(int pid, KymoFactSink sink, gpointer data)
{
    const Section section = {sink, data, "process"};
    g_autofree char *status = read_process_file(pid, "status");
    take_fact(&section, "cpu affinity", kymo_kernel_file_field(status, "Cpus_allowed_list"));

    /* Only the limits are kept: a group's name can hold a user's or a container's. */
    g_autofree char *groups = read_process_file(pid, "cgroup");
    g_autofree char *mounts = NULL;
    if (groups == NULL || !g_file_get_contents("/proc/self/mountinfo", &mounts, NULL, NULL))
        return;
    KymoCgroupLimits limits = kymo_cgroup_limits(groups, mounts);
    take_fact(&section, "cgroup cpu quota",
              isfinite(limits.cpus) ? format_number("%g", limits.cpus) : g_strdup("none"));
    take_fact(&section, "cgroup memory limit",
              isfinite(limits.memory_bytes) ? format_memory(limits.memory_bytes)
                                            : g_strdup("none"));
}
