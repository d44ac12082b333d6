#include "engine/pmu/pfm.h"

#include <perfmon/pfmlib_perf_event.h>

/* libpfm4 goes by the real CPU, whose codes would be wrong for one that PERF_CPUID names. */
static bool is_usable(void)
{
    const char *given = getenv("PERF_CPUID");
    return (!given || !*given || getenv("LIBPFM_FORCE_PMU")) && pfm_initialize() == PFM_SUCCESS;
}

static bool is_core(pfm_pmu_t pmu, pfm_pmu_info_t *info)
{
    *info = (pfm_pmu_info_t){.size = sizeof(*info)};
    return pfm_get_pmu_info(pmu, info) == PFM_SUCCESS && info->is_present &&
           info->type == PFM_PMU_TYPE_CORE;
}

bool pfm_encode(const char *name, struct perf_event_attr *attr, struct error *cause)
{
    struct perf_event_attr encoded = {.size = sizeof(encoded)};
    pfm_perf_encode_arg_t argument = {.attr = &encoded, .size = sizeof(argument)};
    int result = is_usable() ? pfm_get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3 | PFM_PLMH,
                                                         PFM_OS_PERF_EVENT, &argument)
                             : PFM_ERR_NOTFOUND;
    *cause = (struct error){0};
    if (result != PFM_SUCCESS && result != PFM_ERR_NOTFOUND)
        error_set(cause, "%s", pfm_strerror(result));
    if (result != PFM_SUCCESS)
        return false;
    attr->type = encoded.type;
    attr->config = encoded.config;
    attr->config1 = encoded.config1;
    attr->config2 = encoded.config2;
    /* Its own modifiers, such as :u=1, leave one of these two set. */
    attr->exclude_user = encoded.exclude_user;
    attr->exclude_kernel = attr->exclude_hv = encoded.exclude_kernel;
    return true;
}

static void list_event(int index, void (*add)(void *, const char *, const char *), void *context)
{
    pfm_event_info_t event = {.size = sizeof(event)};
    if (pfm_get_event_info(index, PFM_OS_NONE, &event) != PFM_SUCCESS)
        return;
    bool has_masks = false;
    for (int at = 0; at < event.nattrs; at++) {
        pfm_event_attr_info_t mask = {.size = sizeof(mask)};
        if (pfm_get_event_attr_info(index, at, PFM_OS_NONE, &mask) != PFM_SUCCESS ||
            mask.type != PFM_ATTR_UMASK)
            continue;
        char *name = format_text("%s:%s", event.name, mask.name);
        add(context, name, mask.desc);
        free(name);
        has_masks = true;
    }
    if (!has_masks)
        add(context, event.name, event.desc);
}

void pfm_list(void (*add)(void *context, const char *name, const char *description), void *context)
{
    pfm_pmu_info_t info;
    for (pfm_pmu_t pmu = PFM_PMU_NONE; is_usable() && pmu < PFM_PMU_MAX; pmu++)
        if (is_core(pmu, &info))
            for (int index = info.first_event; index != -1; index = pfm_get_event_next(index))
                list_event(index, add, context);
}
