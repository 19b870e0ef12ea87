#include "lbdrift/service.h"

const char *namespaced_name(struct arena *arena, const char *namespace, const char *name)
{
    return arena_printf(arena, "%s/%s", namespace ? namespace : "", name);
}

const char *service_key(struct arena *arena, const struct service *service)
{
    return namespaced_name(arena, service->namespace, service->name);
}
