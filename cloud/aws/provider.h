/* The AWS provider's state. */
#ifndef LBDRIFT_AWS_PROVIDER_H
#define LBDRIFT_AWS_PROVIDER_H

#include "aws/api/client.h"
#include "aws/api/details.h"
#include "aws/api/digests.h"
#include "aws/api/inventory.h"
#include "aws/api/place.h"
#include "aws/api/traffic.h"
#include "aws/observed/cluster.h"
#include "aws/settings.h"

struct cloud {
    struct arena *arena;
    struct settings settings;
    struct identity *identity, *role_identity;
    struct http_client *client, *role_client; /* the role is the cloud config's, if it has one */
    struct api api;                           /* uses one of the two clients */
    bool client_chosen;
    struct place place;
    struct digests digests;
    struct known_groups untagged_groups;
    struct inventory_progress progress;
    struct inventory *inventory; /* NULL until one is complete */
    struct cluster cluster;      /* in the inventory's arena */
    struct traffic_state traffic;
};

#endif
