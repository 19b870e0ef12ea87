/* Evaluates a network security group (NSG): which sources it allows to reach one port. Pure. */
#ifndef LBDRIFT_AZURE_OBSERVED_NSG_H
#define LBDRIFT_AZURE_OBSERVED_NSG_H

#include "azure/api/resource_set.h"

struct flow {
    /* The destination. NULL is a Node whose address is not known. */
    const char *address;
    int family, port;
    enum protocol protocol; /* PROTOCOL_ALL is SCTP, which only a rule for any protocol matches */
    bool internal;          /* the clients are in private networks */
    bool to_node;           /* floating IP is off */
    bool open; /* the Service allows everyone, so rules that deny only some are skipped */
    /* Set only for azure_nsg_find_block(): an Allow counts wherever it may match. `routed` holds
     * the prefixes of the subnet's routes, which Azure adds to the tag VirtualNetwork. */
    bool lenient;
    struct ranges routed;
};

/* The first rule that matches these sources. */
struct decision {
    struct range sources;
    const struct security_rule *rule;
};

/* Azure's default rules are left out: they decide whatever these do not. */
struct nsg_access {
    struct security_rules rules; /* all that match the destination and port, by priority */
    struct decisions LIST_OF(struct decision) decisions; /* by address */
    struct ranges admitted;                              /* "Internet" counts as every address */
    struct strings admitted_tags;                        /* none if every address is admitted */
    const struct security_rule *denies_network;  /* the first for the whole virtual network */
    const struct security_rule *denies_internet; /* the first for all outside it */
};

/* Applies all rules in order of priority, whoever wrote them. For each source, the first rule that
 * matches decides. It takes n log n time and linear memory for n source ranges. */
struct nsg_access azure_nsg_evaluate(struct arena *arena, const struct resource_set *resources,
                                     const struct nsg *nsg, struct flow flow);

/* The rule that stops the last of `sources`, which may be Azure's DenyAllInBound. NULL if any of
 * them may get through: an Allow whose tag or application security group cannot be resolved
 * matches, and such a Deny does not. `flow` must be lenient, and have an address. */
const struct security_rule *azure_nsg_find_block(struct arena *arena, const struct nsg *nsg,
                                                 struct flow flow, struct ranges sources);
/* Whether the rule may apply to some of `sources` on the flow's port, whatever its tags mean. */
bool azure_rule_may_apply(struct arena *arena, const struct security_rule *rule, struct flow flow,
                          struct ranges sources);
enum { LAST_NSG_PRIORITY = 4096 }; /* only Azure's default rules come after it */
/* Where health probes come from, and the addresses that clients on the internet may have. */
struct ranges azure_probe_source(struct arena *arena, int family);
struct ranges azure_public_addresses(struct arena *arena, int family);

/* Those of `addresses` that need an evaluation: the others meet the same rules as one of them. */
struct strings azure_nsg_distinct_destinations(struct arena *arena, const struct nsg *nsg,
                                               struct flow flow, struct strings addresses);

bool security_rule_covers_port(const struct security_rule *rule, struct flow flow);
bool azure_is_frontend_address(struct arena *arena, const struct resource_set *resources,
                               const char *address);

#endif
