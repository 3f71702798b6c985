/* What happens when `kymo record --functions` loads the adapter, which it does into every process.
 */
#include "sdk/adapters/functions/modules.h"
#include "sdk/adapters/functions/xray-runtime.h"
#include "sdk/probe/system.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

/* Keeps shells, and whatever else has nothing to record, out of the trace. */
KYMO_API const int kymo_starts_on_use_ = 1;

/* The program's file. It runs, but that says nothing about its sections. */
typedef struct {
    const char *bytes;
    size_t size;
    const ElfW(Shdr) * sections;
    size_t n_sections;
} Program;

static bool holds(const Program *program, size_t offset, size_t size)
{
    return offset <= program->size && size <= program->size - offset;
}

static bool has_name(const Program *program, size_t strings, size_t offset, const char *name)
{
    size_t start =
        strings < program->n_sections ? program->sections[strings].sh_offset + offset : SIZE_MAX;
    return holds(program, start, strlen(name) + 1) &&
           memcmp(program->bytes + start, name, strlen(name) + 1) == 0;
}

static const ElfW(Shdr) * find_section(const Program *program, const char *name)
{
    size_t strings = ((const ElfW(Ehdr) *)program->bytes)->e_shstrndx;
    for (size_t i = 0; i < program->n_sections; i++)
        if (has_name(program, strings, program->sections[i].sh_name, name))
            return &program->sections[i];
    return NULL;
}

static void *locate(ElfW(Addr) address)
{
    return (void *)(_r_debug.r_map->l_addr + address); // NOLINT(performance-no-int-to-ptr)
}

static void find_functions(const Program *program, KymoXRayRuntime *runtime)
{
    const ElfW(Shdr) *table = find_section(program, ".symtab");
    if (table == NULL || !holds(program, table->sh_offset, table->sh_size))
        return;
    const ElfW(Sym) *symbol = (const ElfW(Sym) *)(program->bytes + table->sh_offset);
    for (size_t left = table->sh_size / sizeof *symbol; left > 0; left--, symbol++) {
        if (symbol->st_shndx == SHN_UNDEF)
            continue;
        if (has_name(program, table->sh_link, symbol->st_name, KYMO_XRAY_HANDLER_SYMBOL))
            runtime->handler = locate(symbol->st_value);
        if (has_name(program, table->sh_link, symbol->st_name, KYMO_XRAY_LOCK_SYMBOL))
            runtime->is_patching = locate(symbol->st_value);
#define FIND(result, name, parameters)                                       \
    if (has_name(program, table->sh_link, symbol->st_name, "__xray_" #name)) \
        runtime->name = locate(symbol->st_value);
        KYMO_XRAY_FUNCTIONS(FIND)
    }
}

static void look_for_xray(Program *program)
{
    const ElfW(Ehdr) *header = (const ElfW(Ehdr) *)program->bytes;
    if (!holds(program, 0, sizeof *header) ||
        !holds(program, header->e_shoff, header->e_shnum * sizeof(ElfW(Shdr))))
        return;
    program->sections = (const ElfW(Shdr) *)(program->bytes + header->e_shoff);
    program->n_sections = header->e_shnum;
    const ElfW(Shdr) *map = find_section(program, "xray_instr_map");
    if (map == NULL || find_section(program, KYMO_XRAY_SECTION) != NULL)
        return;
    KymoXRayRuntime runtime = {.first_sled = locate(map->sh_addr),
                               .end_sled = locate(map->sh_addr + map->sh_size)};
    find_functions(program, &runtime);
    if (runtime.set_handler != NULL && runtime.patch != NULL) {
        kymo_xray_attach_(&runtime);
    } else {
        kymo_remember_stderr();
        KYMO_SAY(program_invocation_short_name,
                 " is built for XRay but stripped, or linked without -fxray-instrument; to trace a"
                 " stripped program, link it with $(pkg-config --variable=object kymo-xray)");
    }
}

__attribute__((constructor)) static void look_at_program(void)
{
    KYMO_IN_OWN_WORK;
    if (kymo_modules_any_uses_kymo())
        kymo_modules_set_up();
    int fd = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return;
    struct stat status = {0};
    fstat(fd, &status);
    void *bytes = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
    close(fd);
    if (bytes != MAP_FAILED) {
        look_for_xray(&(Program){.bytes = bytes, .size = status.st_size});
        munmap(bytes, status.st_size);
    }
}
