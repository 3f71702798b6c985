#include "sdk/adapters/functions/modules.h"

#include "sdk/probe/function-names.h"
#include "sdk/probe/launch.h"
#include "sdk/probe/system.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

/* A file's functions. It is kept, since a library that was unloaded often comes back. */
typedef struct File {
    struct File *next;
    struct stat status;
    uint32_t count;
    const KymoFunctionName *names;
    const char *strings;
    KymoSite *sites; /* one for each name, blank until it is used */
    char path[];
} File;

/* Where a file is loaded. */
typedef struct Module {
    struct Module *next;
    uintptr_t start, end, bias; /* all 0 if this is spare */
    uint32_t name_hash;
    File *file;
} Module;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static File *files;
static Module *modules;

enum { NOT_SET_UP, SETTING_UP, SET_UP };
static _Atomic uint32_t set_up_state;

int kymo_modules_lock(void)
{
    return pthread_mutex_lock(&lock);
}

void kymo_modules_unlock(const int *unused)
{
    pthread_mutex_unlock(&lock);
}

/* Everything is linked into the tables last, so a child finds them whole. */
static void reset_lock(void)
{
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
}

bool kymo_modules_are_set_up(void)
{
    return atomic_load(&set_up_state) == SET_UP;
}

/* Not for ever: this thread may hold the loader's lock, which joining needs, or have been forked
 * from a process that was joining. */
static void await_set_up(void)
{
    enum { PATIENCE_MS = 5000 };
    kymo_futex_wait(&set_up_state, SETTING_UP, PATIENCE_MS);
    if (atomic_exchange(&set_up_state, SET_UP) != SET_UP)
        KYMO_SAY(program_invocation_short_name,
                 " is slow to join the trace; its calls until then are not recorded");
}

void kymo_modules_set_up(void)
{
    uint32_t state = NOT_SET_UP;
    if (atomic_compare_exchange_strong(&set_up_state, &state, SETTING_UP)) {
        kymo_remember_stderr();
        pthread_atfork(NULL, NULL, reset_lock);
        kymo_is_recording();
        atomic_store(&set_up_state, SET_UP);
        kymo_futex_wake(&set_up_state);
    } else if (state == SETTING_UP) {
        await_set_up();
    }
}

void *kymo_modules_allocate(size_t bytes)
{
    return kymo_map(NULL, bytes, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);
}

static void *allocate_small(size_t bytes)
{
    enum { BLOCK_BYTES = 1 << 16, ALIGNMENT = 16 };
    static char *block;
    static size_t left;
    bytes = (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (left < bytes) {
        left = 0;
        if ((block = kymo_modules_allocate(BLOCK_BYTES)) == NULL)
            return NULL;
        left = BLOCK_BYTES;
    }
    left -= bytes;
    return block + left;
}

static bool find_object(uintptr_t address, struct dl_find_object *object)
{
    return _dl_find_object((void *)address, object) == 0; // NOLINT(performance-no-int-to-ptr)
}

/* Whether the text is among the names that it imports, exports and links with. */
static bool mentions(const struct link_map *map, const char *text)
{
    uintptr_t strings = 0, size = 0;
    for (const ElfW(Dyn) *entry = map->l_ld; entry != NULL && entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == DT_STRTAB)
            strings = entry->d_un.d_ptr + (entry->d_un.d_ptr < map->l_addr ? map->l_addr : 0);
        if (entry->d_tag == DT_STRSZ)
            size = entry->d_un.d_val;
    }
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return strings != 0 && memmem((void *)strings, size, text, strlen(text)) != NULL;
}

static bool is_named(const struct link_map *map, const char *start)
{
    const char *slash = strrchr(map->l_name, '/');
    return strncmp(slash ? slash + 1 : map->l_name, start, strlen(start)) == 0;
}

static bool is_instrumented(const struct link_map *map)
{
    return mentions(map, "__cyg_profile_func_enter") && !is_named(map, "libc.so") &&
           !is_named(map, "libkymo-");
}

/* The loader's name for it may be relative to a folder that the program has left. */
static const char *find_path(const struct dl_find_object *object)
{
    static char text[2 * PATH_MAX];
    int fd = open("/proc/self/maps", O_RDONLY | O_CLOEXEC);
    const char *path = NULL;
    ssize_t got;
    for (size_t size = 0; !path && (got = read(fd, text + size, sizeof text - size)) > 0;) {
        char *line = text, *end = text + size + got;
        for (char *next; !path && (next = memchr(line, '\n', end - line)); line = next + 1) {
            *next = '\0';
            if (strtoull(line, NULL, 16) == (uintptr_t)object->dlfo_map_start)
                path = strchr(line, '/');
        }
        size = path ? 0 : end - line;
        memmove(text, line, size);
    }
    if (fd >= 0)
        close(fd);
    const char *name = object->dlfo_link_map->l_name;
    return path ? path : *name ? name : program_invocation_name;
}

static bool read_fully(int fd, void *to, size_t size)
{
    ssize_t got = 1;
    for (size_t done = 0; done < size && got > 0; done += got)
        got = read(fd, (char *)to + done, size - done);
    return got > 0;
}

static bool receive_names(File *file, int fd)
{
    KymoFunctionNames head;
    if (!read_fully(fd, &head, sizeof head))
        return false;
    size_t site_bytes = head.count * sizeof(KymoSite);
    size_t bytes = head.count * sizeof(KymoFunctionName) + head.string_bytes;
    char *memory = kymo_modules_allocate(site_bytes + bytes + 1);
    if (memory == NULL || !read_fully(fd, memory + site_bytes, bytes))
        return false;
    file->sites = (KymoSite *)memory;
    file->names = (KymoFunctionName *)(memory + site_bytes);
    file->strings = (const char *)(file->names + head.count);
    file->count = head.count;
    return true;
}

static void read_names(File *file, bool with_places)
{
    static char found[PATH_MAX];
    struct dl_find_object self;
    const char *origin = find_object((uintptr_t)&files, &self) ? self.dlfo_link_map->l_name : NULL;
    const char *recorder =
        kymo_find_recorder(origin, (const char *[]){"kymo", "../../recorder"}, found);
    int fd = kymo_run_helper(
        (const char *[]){recorder, "functions", file->path, with_places ? "places" : "names", NULL},
        NULL);
    if (fd < 0 || !receive_names(file, fd))
        KYMO_SAY(recorder, " could not name the functions of ", file->path);
    if (fd >= 0)
        close(fd);
}

/* Inside a call, the wait is shown for what it is. */
static void read_names_visibly(File *file, bool with_places)
{
    static KymoSite wait = {&kymo_idle_gate_, "kymo: reading function names", "",
                            .options.color = 0xe01b24};
    KymoToken token =
        kymo_enter_(kymo_calls_any_open() ? &wait : &kymo_silent_site, KYMO_RECORD_BEGIN_);
    read_names(file, with_places);
    kymo_leave_(&token);
}

static File *get_file(const struct dl_find_object *object)
{
    const char *path = find_path(object);
    struct stat status = {0};
    (void)stat(path, &status);
    for (File *file = files; file != NULL; file = file->next)
        if (strcmp(file->path, path) == 0 && file->status.st_ino == status.st_ino &&
            memcmp(&file->status.st_mtim, &status.st_mtim, sizeof status.st_mtim) == 0)
            return file;
    File *file = allocate_small(sizeof *file + strlen(path) + 1);
    if (file == NULL)
        return NULL;
    memcpy(file->path, path, strlen(path) + 1);
    file->status = status;
    const struct link_map *map = object->dlfo_link_map;
    read_names_visibly(file, *map->l_name == '\0' || is_instrumented(map));
    file->next = files;
    atomic_signal_fence(memory_order_release);
    return files = file;
}

static uint32_t hash_name(const struct dl_find_object *object)
{
    const char *name = object->dlfo_link_map->l_name;
    return kymo_hash(KYMO_HASH_SEED, name, strlen(name));
}

static const Module *get_module(uintptr_t address)
{
    Module *spare = NULL;
    for (Module *module = modules; module != NULL; module = module->next) {
        if (address >= module->start && address < module->end)
            return module;
        spare = module->end == 0 ? module : spare;
    }
    struct dl_find_object object;
    File *file = find_object(address, &object) ? get_file(&object) : NULL;
    Module *module = file == NULL ? NULL : spare ? spare : allocate_small(sizeof *module);
    if (module == NULL)
        return NULL;
    *module = (Module){.next = spare ? spare->next : modules,
                       .start = (uintptr_t)object.dlfo_map_start,
                       .bias = object.dlfo_link_map->l_addr,
                       .name_hash = hash_name(&object),
                       .file = file};
    atomic_signal_fence(memory_order_release);
    module->end = (uintptr_t)object.dlfo_map_end;
    modules = spare ? modules : module;
    return module;
}

void kymo_modules_forget_unloaded(void (*forget)(uintptr_t start, uintptr_t end))
{
    for (Module *module = modules; module != NULL; module = module->next) {
        struct dl_find_object object;
        if (module->end == 0 ||
            (find_object(module->start, &object) && hash_name(&object) == module->name_hash &&
             (uintptr_t)object.dlfo_map_start == module->start))
            continue;
        forget(module->start, module->end);
        module->start = module->end = 0;
    }
}

static KymoSite *fill_site(KymoSite *site, const char *name, const char *file, int line)
{
    if (site->gate == NULL)
        *site = (KymoSite){&kymo_idle_gate_, name, file, line, KYMO_SITE_BLOCK, {.is_call_ = true}};
    return site;
}

/* "libplugin.so+0x1a2b", as addr2line takes it. */
static KymoSite *make_nameless_site(const char *path, uintptr_t address)
{
    const char *slash = strrchr(path, '/'), *base = slash ? slash + 1 : path;
    size_t room = strlen(base) + sizeof "+0x" + 2 * sizeof address;
    KymoSite *site = allocate_small(sizeof *site + room);
    if (site == NULL)
        return NULL;
    snprintf((char *)(site + 1), room, "%s%s0x%jx", base, *base ? "+" : "", (uintmax_t)address);
    return fill_site(site, (char *)(site + 1), path, 0);
}

static int compare_to_name(const void *address, const void *name)
{
    uint64_t wanted = *(const uintptr_t *)address,
             found = ((const KymoFunctionName *)name)->address;
    return (wanted > found) - (wanted < found);
}

KymoSite *kymo_modules_find_site(uintptr_t address)
{
    const Module *module = get_module(address);
    if (module == NULL)
        return make_nameless_site("", address);
    const File *file = module->file;
    address -= module->bias;
    const KymoFunctionName *name =
        file->count ? bsearch(&address, file->names, file->count, sizeof *name, compare_to_name)
                    : NULL;
    return name ? fill_site(&file->sites[name - file->names], file->strings + name->name,
                            file->strings + name->file, name->line)
                : make_nameless_site(file->path, address);
}

static int read_if_instrumented(struct dl_phdr_info *module, size_t size, void *data)
{
    struct dl_find_object object;
    /* What is inlined from the C++ library's headers may have its address in that library. */
    if (find_object((uintptr_t)module->dlpi_phdr, &object) &&
        (is_instrumented(object.dlfo_link_map) || is_named(object.dlfo_link_map, "libstdc++.so"))) {
        KYMO_WITH_MODULES_LOCKED;
        get_module((uintptr_t)module->dlpi_phdr);
    }
    return 0;
}

void kymo_modules_read_instrumented(void)
{
    dl_iterate_phdr(read_if_instrumented, NULL);
}

static int uses_kymo(struct dl_phdr_info *module, size_t size, void *data)
{
    struct dl_find_object object;
    return find_object((uintptr_t)module->dlpi_phdr, &object) &&
           !is_named(object.dlfo_link_map, "libkymo") &&
           mentions(object.dlfo_link_map, "libkymo.so");
}

bool kymo_modules_any_uses_kymo(void)
{
    return dl_iterate_phdr(uses_kymo, NULL) != 0;
}
