/* Builds the load balancer that a Service and its annotations call for. Pure. */
#ifndef LBDRIFT_AZURE_EXPECTED_EXPECTED_H
#define LBDRIFT_AZURE_EXPECTED_EXPECTED_H

#include "azure/observed/fields.h"
#include "azure/observed/match.h"

/* The match supplies what the Service does not say: the SKU, the probe mode, and who made the
 * public IP. With empty settings and an empty match, the Service alone decides. */
void azure_expect(struct arena *arena, struct annotations *annotations,
                  const struct azure_settings *settings, const struct match_result *match,
                  struct lb *want);

/* The READS_ bits in the row of the annotation that an expected field points to; 0 if it has none.
 */
unsigned azure_row_resources(const struct field *field);
/* Whether an expected field points to an annotation whose row names one of these resources. An
 * annotation without effect has no field, and so costs no call. */
bool azure_annotations_need(struct arena *scratch, const struct annotations *annotations,
                            const struct azure_settings *settings, const struct match_result *match,
                            unsigned resources);

/* The requested addresses that Azure refuses with this exposure, and the edits that remove them.
 * All zero if there is none. */
struct diagnosis azure_unusable_addresses(struct arena *arena,
                                          const struct annotations *annotations,
                                          enum exposure exposure);
struct fix azure_fix_delete_pls(struct arena *arena, const struct pls *pls);

/* "http" or "https" if the port evidently speaks that, "tcp" if it evidently does not, or NULL. */
const char *azure_likely_protocol(const struct service_port *port);

/* The rest is shared by the files of this folder. */

#define OTHER_CONFIG "the controller runs with another cloud config than lbdrift was given"

struct builder {
    struct arena *arena;
    struct annotations *annotations;
    const struct service *service;
    const struct azure_settings *settings;
    const struct match_result *match;
    struct lb *want;
    bool internal, basic;
};

void azure_mark_ignored(const struct builder *builder);
void azure_expect_addresses(const struct builder *builder);
void azure_expect_listeners(const struct builder *builder);
void azure_expect_firewall(const struct builder *builder);
void azure_expect_pls(const struct builder *builder);
/* Says of each field whether a reconcile sets it, and how to see who else changed it. */
void azure_mark_enforced(const struct builder *builder);

/* A probe setting that was requested for a rule whose probe will not have it. */
struct unread_setting {
    struct annotation *annotation;
    const char *scope;        /* the probe's; NULL if the rule has none */
    const char *name, *value; /* of the field */
    const char *cause;
    struct fix fix;
    bool is_guess; /* another port's fix for the same annotation is better */
};
struct probe_settings {
    struct pairs in_use; /* field names and values, of all the Service's probes */
    struct unread_settings LIST_OF(struct unread_setting) unread;
};
/* `port` is NULL for an HA rule with no TCP port; `rule` is the cloud's, or NULL. */
void azure_expect_probe(const struct builder *builder, const char *scope,
                        const struct service_port *port, const struct rule *rule,
                        struct probe_settings *probes);
/* Expects each unread setting all the same, as its author asked for it. */
void azure_expect_unread(const struct builder *builder, const struct probe_settings *probes);

struct field_writer expected_writer(const struct builder *builder, enum check check,
                                    const char *scope);
/* Whether the Service requests this IP family and, as far as is known, has a frontend in it. */
bool expects_family(const struct builder *builder, int family);
bool expects_ha_rule(const struct builder *builder);
/* Whether the controller would accept a request for a Private Link Service. */
bool pls_is_possible(const struct builder *builder);

#endif
