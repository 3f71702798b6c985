/* The limits that control groups, version 1 or 2, put on a process. */
#pragma once

/* Each is the tightest from the process's group up to the root, and INFINITY if there is none. */
typedef struct {
    double cpus;
    double memory_bytes;
} KymoCgroupLimits;

/* groups is the text of /proc/PID/cgroup, and mounts that of /proc/self/mountinfo. */
KymoCgroupLimits kymo_cgroup_limits(const char *groups, const char *mounts);
