#include "engine/unwind/vdso.h"

#include "engine/symbols/build_id_cache.h"
#include "engine/system.h"

#include <link.h>
#include <sys/auxv.h>
#include <sys/mman.h>

bool object_is_vdso(const struct object *object)
{
    return object->kind == OBJECT_ANONYMOUS && strcmp(object->path, "[vdso]") == 0;
}

static bool open_and_free(struct binary *binary, char *path, const struct build_id *id)
{
    struct error ignored;
    bool opened = path && binary_open_path(binary, path, id, &ignored);
    free(path);
    return opened;
}

static bool open_own(struct binary *binary, const struct build_id *id)
{
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel hands the address over as a number
    const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);
    int fd = memfd_create("vdso", MFD_CLOEXEC);
    bool opened = header && fd >= 0 &&
                  write_all(fd, header, header->e_shoff + header->e_shnum * header->e_shentsize) &&
                  open_and_free(binary, format_text("/proc/self/fd/%d", fd), id);
    close_if_open(&fd);
    return opened;
}

bool vdso_open(struct binary *binary, const struct object *object,
               const struct naming_options *options)
{
    const struct build_id *id = &object->build_id;
    *binary = (struct binary){.fd = -1};
    return ((options->target_is_live || id->size) && open_own(binary, id)) ||
           open_and_free(binary, build_id_cache_path(id, "vdso"), id);
}
