#include "schema/local-folder.h"

#include "schema/destination.h"

#include <errno.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

static const guint32 network_types[] = {
    NFS_SUPER_MAGIC, SMB_SUPER_MAGIC,  V9FS_MAGIC,        AFS_SUPER_MAGIC,
    AFS_FS_MAGIC,    CODA_SUPER_MAGIC, OCFS2_SUPER_MAGIC, 0xff534d42, /* CIFS */
    0xfe534d42,                                                       /* SMB2 */
    0x00c36400,                                                       /* Ceph */
    0x65735546,                                                       /* FUSE, virtiofs */
    0x0bd00bd0,                                                       /* Lustre */
    0x47504653,                                                       /* GPFS */
    0x19830326,                                                       /* BeeGFS */
    0x01161970,                                                       /* GFS2 */
    0xaad7aaea,                                                       /* PanFS */
    0x20030528,                                                       /* OrangeFS */
    0x786f4256, /* VirtualBox's shared folders */
};

static const char *chosen_parent(void)
{
    const char *parent = g_getenv("KYMO_LOCAL_DIR");
    return parent != NULL && *parent != '\0' ? parent : NULL;
}

void kymo_anchor_local_folder(void)
{
    g_autofree char *parent =
        chosen_parent() ? g_canonicalize_filename(chosen_parent(), NULL) : NULL;
    if (parent != NULL)
        g_setenv("KYMO_LOCAL_DIR", parent, TRUE);
}

gboolean kymo_needs_local_folder(const char *output)
{
    g_autofree char *folder = g_path_get_dirname(output);
    struct statfs system;
    if (statfs(folder, &system) == 0)
        for (gsize i = 0; i < G_N_ELEMENTS(network_types); i++)
            if ((guint32)system.f_type == network_types[i])
                return TRUE;
    return chosen_parent() != NULL;
}

/* /var/tmp is on a disk and outlasts a reboot; a home folder may itself be on the network. */
static char *local_folder(void)
{
    g_autofree char *path =
        g_strdup_printf("%s/kymo-%u", chosen_parent() ? chosen_parent() : "/var/tmp", geteuid());
    return g_canonicalize_filename(path, NULL);
}

char *kymo_local_name(const char *output)
{
    g_autofree char *folder = local_folder();
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, output, -1);
    return g_strdup_printf("%s/%.32s.kymo", folder, digest);
}

gboolean kymo_has_local_folder(void)
{
    g_autofree char *folder = local_folder();
    struct stat status;
    return lstat(folder, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
           !(status.st_mode & 077);
}

gboolean kymo_make_local_folder(GError **error)
{
    g_autofree char *folder = local_folder();
    int cause = mkdir(folder, 0700) != 0 && errno != EEXIST ? errno : EACCES;
    if (kymo_has_local_folder())
        return TRUE;
    g_set_error(error, G_FILE_ERROR, g_file_error_from_errno(cause),
                "%s: cannot record in a private folder here: %s (KYMO_LOCAL_DIR chooses another)",
                folder, g_strerror(cause));
    return FALSE;
}
