#include "sdk/recorder/kernel-files.h"

#include <fcntl.h>
#include <unistd.h>

char *kymo_kernel_file_read(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    char page[4096];
    ssize_t size = read(fd, page, sizeof page);
    close(fd);
    return size > 0 ? g_strstrip(g_strndup(page, size)) : NULL;
}

char *kymo_kernel_file_field(const char *text, const char *name)
{
    g_auto(GStrv) lines = g_strsplit(text ? text : "", "\n", -1);
    for (char **line = lines; *line != NULL; line++) {
        char *colon = strchr(*line, ':');
        if (colon == NULL)
            continue;
        *colon = '\0';
        if (g_str_equal(g_strchomp(*line), name))
            return g_strdup(g_strstrip(colon + 1));
    }
    return NULL;
}

GStrv kymo_kernel_file_stat(const char *path, char **name)
{
    g_autofree char *text = kymo_kernel_file_read(path);
    const char *start = text ? strchr(text, '(') : NULL, *end = start ? strrchr(start, ')') : NULL;
    if (end == NULL || end[1] == '\0')
        return NULL;
    if (name != NULL)
        *name = g_strndup(start + 1, end - start - 1);
    return g_strsplit(end + 2, " ", -1);
}
