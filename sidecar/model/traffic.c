#include "lbdrift/traffic.h"

#include <stdlib.h>
#include <string.h>

static int compare_with_name(const void *name, const void *node)
{
    return strcmp(name, (*(const struct node *const *)node)->name);
}

const struct node *nodes_find(struct nodes nodes, const char *name)
{
    if (!name || !nodes.count)
        return NULL;
    const struct node **found =
        bsearch(name, nodes.items, nodes.count, sizeof *nodes.items, compare_with_name);
    return found ? *found : NULL;
}

unsigned endpoints_ready(struct endpoints endpoints)
{
    unsigned ready = 0;
    for (unsigned i = 0; i < endpoints.count; i++)
        ready += endpoints.items[i].ready;
    return ready;
}

int endpoint_port(const struct endpoint *endpoint, const char *name)
{
    for (unsigned i = 0; i < endpoint->ports.count; i++)
        if (text_is(endpoint->ports.items[i].name, name ? name : ""))
            return endpoint->ports.items[i].port;
    return 0;
}
