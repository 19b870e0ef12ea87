/* Evaluates a network security group (NSG): which sources it allows to reach one port. Pure. */
#ifndef LBDRIFT_AZURE_OBSERVED_NSG_H
#define LBDRIFT_AZURE_OBSERVED_NSG_H

#include "azure/api/resource_set.h"

struct flow {
    const char *address; /* the frontend's; NULL for the nodes, when floating IP is off */
    int family, port;
    enum protocol protocol; /* PROTOCOL_ALL is SCTP, which only a rule for any protocol matches */
    bool internal;
    bool open; /* the Service allows everyone, so rules that deny only some are skipped */
};

struct nsg_access {
    struct strings sources;                 /* CIDRs and service tags; "any" is given as a CIDR */
    bool denies_virtual_network;            /* a rule overrides Azure's default, which allows it */
    const struct security_rule *first_deny; /* or NULL */
    struct security_rules allow_rules;      /* those that take effect, by priority */
};

/* Applies all rules in order of priority, whoever wrote them. For each source, the first rule that
 * matches decides. */
struct nsg_access azure_nsg_evaluate(struct arena *arena, const struct resource_set *resources,
                                     const struct nsg *nsg, struct flow flow);

#endif
