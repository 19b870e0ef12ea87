/* The observed source ranges: what the NSG allows to reach each port of a frontend, and why. Pure.
 */
#ifndef LBDRIFT_AZURE_OBSERVED_FIREWALL_H
#define LBDRIFT_AZURE_OBSERVED_FIREWALL_H

#include "azure/observed/match.h"
#include "azure/observed/nsg.h"
#include "lbdrift/cloud.h"

/* Adds the NSG's fields, and gives each expected field that differs its cause and fix. */
void azure_observe_firewall(struct arena *arena, const struct search *search,
                            const struct matched_frontend *matched, struct comparison *comparison);

/* The rest is shared by firewall.c and firewall_causes.c. */

/* The traffic to one port, and what the NSG does to it. */
struct traffic {
    struct arena *arena;   /* for causes and fixes */
    struct arena *scratch; /* freed after this port */
    const struct search *search;
    const struct annotations *annotations;
    const struct requested_sources *requested;
    const struct nsg *nsg;
    struct flow flow;
    bool misdirected; /* the controller writes its rules for another destination or port */
    struct nsg_access access;
    struct ranges extra, lacking; /* against the expected sources */
    struct strings extra_tags, lacking_tags;
    const struct backends *backends; /* or NULL */
};

void azure_explain_sources(const struct traffic *traffic, struct field *want);
void azure_explain_absent_deny_all(const struct traffic *traffic, struct field *want);
void azure_explain_shut_out(const struct traffic *traffic, struct field *want);

#endif
