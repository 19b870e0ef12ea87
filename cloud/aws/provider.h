/* The AWS provider's state. */
#ifndef LBDRIFT_AWS_PROVIDER_H
#define LBDRIFT_AWS_PROVIDER_H

#include "aws/api/client.h"
#include "aws/api/inventory.h"
#include "aws/observed/cluster.h"
#include "aws/settings.h"

struct cloud {
    struct arena *arena;
    struct settings settings;
    struct identity *identity;
    struct api api;
    struct inventory *inventory; /* NULL until one is complete */
    struct cluster cluster;      /* in the inventory's arena */
};

#endif
