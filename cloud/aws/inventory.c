#include "inventory.h"

#include <stdlib.h>
#include <string.h>

static const char *key_of(const struct balancer *balancer, enum index index)
{
    if (index == BY_NAME)
        return balancer->name;
    return index == BY_DNS_NAME ? balancer->dns_name : balancer->marks.service;
}

static int compare(const void *a, const void *b, void *user)
{
    const struct balancer *left = *(struct balancer *const *)a;
    const struct balancer *right = *(struct balancer *const *)b;
    enum index index = *(const enum index *)user;
    int order = strcmp(key_of(left, index), key_of(right, index));

    return order ? order : strcmp(left->dns_name, right->dns_name);
}

struct inventory *aws_inventory_new(struct arena *arena, struct balancers balancers)
{
    struct inventory *inventory = ARENA_NEW(arena, struct inventory);

    inventory->arena = arena;
    for (enum index index = 0; index < INDEXES; index++) {
        struct balancers *sorted = &inventory->sorted[index];

        sorted->items = arena_alloc(arena, balancers.count * sizeof *sorted->items);
        for (unsigned i = 0; i < balancers.count; i++)
            if (key_of(balancers.items[i], index))
                sorted->items[sorted->count++] = balancers.items[i];
        qsort_r(sorted->items, sorted->count, sizeof *sorted->items, compare, &index);
    }
    return inventory;
}

struct balancers aws_inventory_find(const struct inventory *inventory, enum index index,
                                    const char *key)
{
    if (!inventory)
        return (struct balancers){0};

    struct balancers sorted = inventory->sorted[index];
    unsigned first = 0, end = sorted.count;

    while (first < end) {
        unsigned middle = first + (end - first) / 2;

        if (strcmp(key_of(sorted.items[middle], index), key) < 0)
            first = middle + 1;
        else
            end = middle;
    }
    while (end < sorted.count && text_is(key_of(sorted.items[end], index), key))
        end++;
    return (struct balancers){sorted.items + first, end - first, end - first};
}
