/* Whom a security group admits to one port. Pure. */
#ifndef LBDRIFT_AZURE_OBSERVED_NSG_H
#define LBDRIFT_AZURE_OBSERVED_NSG_H

#include "azure/api/resource_set.h"

struct flow {
    const char *address; /* the frontend's; NULL for the nodes, when floating IP is off */
    int family, port;
    enum protocol protocol; /* PROTOCOL_ALL is SCTP, which only a rule for any protocol matches */
    bool internal;
    bool open; /* everyone should get in, and people may keep some out */
};

struct nsg_access {
    struct strings sources;      /* CIDRs and service tags; everyone is one CIDR */
    bool denies_virtual_network; /* a rule comes before Azure's default, which admits the network */
    const struct security_rule *first_deny; /* the first that denies, or NULL */
    struct security_rules allow_rules;      /* those that let someone in, by priority */
};

/* Walks the rules by rising priority, whoever wrote them. For each source the first one decides. */
struct nsg_access azure_nsg_evaluate(struct arena *arena, const struct resource_set *resources,
                                     const struct nsg *nsg, struct flow flow);

#endif
