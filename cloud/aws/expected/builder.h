/* The state and the helpers that the files in this folder share to build the expected fields. */
#ifndef LBDRIFT_AWS_EXPECTED_BUILDER_H
#define LBDRIFT_AWS_EXPECTED_BUILDER_H

#include "aws/expected/catalogue.h"
#include "aws/expected/expected.h"
#include "aws/expected/syntax.h"
#include "aws/observed/fields.h"

/* One port number of the Service, which becomes one listener. */
struct port {
    int number;
    const struct service_port *spec; /* the first entry with that number */
    const char *scope;
    const char *transport;
    bool tcp, udp, tls;
    const struct listener *listener;  /* the observed one, if its transport is right */
    const struct target_group *group; /* the Service's target group behind that listener */
    bool lacks_listener;              /* then no other field of the port is expected */
};

struct builder {
    struct arena *arena;
    const struct settings *settings;
    struct annotations *annotations;
    const struct service *service;
    const struct details *details;   /* these two may be NULL */
    const struct balancer *balancer; /* the one in use */
    struct lb *want;
    bool classic;
    struct ports LIST_OF(struct port) ports;
};

#define EACH_PORT(port, builder)                                                                   \
    for (struct port *port = (builder)->ports.items;                                               \
         (port) && (port) < (builder)->ports.items + (builder)->ports.count; (port)++)

/* Returns the same annotation with another value, unless it asks for nothing. */
struct requested aws_requested_as(struct requested requested, const char *value);

/* Adds a field with the requested value, or else with `otherwise`. If there is nothing to compare,
 * it returns a dummy field, so callers need not check for NULL. `port` is NULL for the whole load
 * balancer. */
struct field *aws_want(const struct builder *builder, enum check check, const struct port *port,
                       const char *name, struct requested requested, const char *otherwise);
struct field *aws_want_list(const struct builder *builder, enum check check, const char *name,
                            struct requested requested);
/* Adds an attribute. It is optional, because AWS may leave it out of its list. */
struct field *aws_want_attribute(const struct builder *builder, const struct port *port,
                                 const char *key, struct requested requested,
                                 const char *otherwise);
struct field *aws_want_proxy(const struct builder *builder, const struct port *port,
                             struct requested requested, const char *otherwise);
/* Says why another reconcile would not fix a difference in this field, and what would. */
void aws_explain(struct field *field, const char *cause, struct fix fix);

/* Removes the annotation, under the key and from the place where it was written. */
struct fix aws_fix_remove(const struct builder *builder, const struct annotation *annotation);
/* The entries of a map annotation, as this controller parses them. */
struct pairs aws_map_entries(const struct builder *builder, const char *key);
/* Sets these entries of a map annotation, and keeps its others. */
struct fix aws_fix_set_entries(const struct builder *builder, const char *key,
                               struct pairs entries);
struct fix aws_fix_set_entry(const struct builder *builder, const char *key, const char *name,
                             const char *value);
/* Both controllers refuse SCTP. */
void aws_reject_sctp(const struct builder *builder);

/* Fills in the builder's `ports` from the Service. */
void aws_collect_ports(struct builder *builder);
/* Whether the list names this port, by number or by name. */
bool aws_list_has_port(const struct builder *builder, struct strings list, const struct port *port);
/* Returns the first item that is not a port of the Service, or NULL. */
const char *aws_unknown_port(const struct builder *builder, struct strings list);
/* The listener's name as annotation keys spell it: "TLS-443". */
const char *aws_listener_name(const struct builder *builder, const struct port *port);
/* Whether the port's target group was found, or the listeners were not read. */
bool aws_has_target(const struct builder *builder, const struct port *port);
/* Whether the listener terminates TLS exactly if it should. True if there is no listener. */
bool aws_tls_agrees(const struct port *port);

/* The steps that all controllers share. Call aws_want_listeners() before adding any field of a
 * port. */
struct field *aws_want_exposure(const struct builder *builder, struct requested requested,
                                bool internal);
struct field *aws_want_subnets(const struct builder *builder);
struct field *aws_want_addresses(const struct builder *builder, const char *name, const char *key);
struct field *aws_want_listeners(struct builder *builder);
void aws_want_tls(struct builder *builder);
void aws_want_backend_protocol(const struct builder *builder, const struct port *port);
struct requested aws_requested_target_type(const struct builder *builder);
void aws_want_tags(const struct builder *builder, struct pairs tags);

void aws_expect_cloud_controller(struct builder *builder);
void aws_expect_lbc(struct builder *builder);
void aws_expect_lbc_attributes(const struct builder *builder);
void aws_expect_cloud_controller_probes(const struct builder *builder);
void aws_expect_lbc_probes(const struct builder *builder);
void aws_expect_cloud_controller_firewall(const struct builder *builder);
void aws_expect_lbc_firewall(const struct builder *builder);
/* Clears an invalid value's problem, because the controller never parses it. Accepts NULL. */
void aws_clear_invalid(const struct builder *builder, struct annotation *annotation);
/* Marks the annotations that have no effect with this controller or this type of load balancer. */
void aws_mark_ignored(const struct builder *builder);

#endif
