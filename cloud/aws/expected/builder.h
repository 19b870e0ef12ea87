/* The state and the helpers that the files in this folder share to build the expected fields. */
#ifndef LBDRIFT_AWS_EXPECTED_BUILDER_H
#define LBDRIFT_AWS_EXPECTED_BUILDER_H

#include "aws/expected/catalogue.h"
#include "aws/expected/expected.h"
#include "aws/expected/syntax.h"
#include "aws/observed/fields.h"

/* Warnings that several fixes share. */
#define PROXY_WARNING                                                                              \
    "every connection fails unless the Pods expect the PROXY header exactly when it is sent"
#define CLIENT_IP_WARNING                                                                          \
    "this changes the source address that the targets' firewalls see, and with client addresses "  \
    "preserved a target cannot reach itself through the NLB"
#define IP_TARGETS_WARNING "IP targets get no traffic unless the Pods have addresses in the VPC"
#define BINDING_WARNING                                                                            \
    "if a target group was deleted in the cloud, a reconcile fails until its old "                 \
    "TargetGroupBinding is deleted too"
#define BACKEND_GROUP_WARNING                                                                      \
    "a controller that runs with --enable-backend-security-group=false refuses to manage the "     \
    "nodes' rules for named groups, so then write those rules yourself"
#define NO_GROUPS_WARNING                                                                          \
    "the new NLB has no security group, so prefix lists restrict nobody, and source ranges work "  \
    "only where client addresses are preserved"
#define DETACH_WARNING                                                                             \
    "when releases 1.36.0 and 1.36.1 of the controller detach a group that a rule of the nodes' "  \
    "group names, they revoke that whole all-traffic rule, which cuts off the other nodes and "    \
    "every classic load balancer"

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
    bool tls_impossible;              /* TLS is asked for, on a port that is UDP too */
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
    /* One for each target group that the controller makes for another Service in a forward action.
     * Its number is that Service's port. */
    struct ports weighted;
};

#define EACH_PORT(each, builder)                                                                   \
    for (struct port *each = (builder)->ports.items;                                               \
         (each) && (each) < (builder)->ports.items + (builder)->ports.count; (each)++)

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
void aws_add_warning(const struct builder *builder, struct field *field, const char *warning);

/* Whether the annotation is there, and has a cause and a fix of its own. Accepts NULL. */
bool aws_has_problem(const struct annotation *annotation);
/* Returns the annotation if it is on the Service with an empty value, as charts render it. */
struct annotation *aws_empty_annotation(const struct builder *builder, const char *key);
/* Expects that the port's target group does not overrule the NLB's cross-zone setting. */
void aws_want_zones_not_overruled(const struct builder *builder, const struct port *port,
                                  struct requested requested);

/* A command of the AWS CLI about the load balancer in use, or about the port's target group. */
struct fix aws_fix_balancer(const struct builder *builder, const char *text, const char *subcommand,
                            const char *arguments);
struct fix aws_fix_target_group(const struct builder *builder, const struct port *port,
                                const char *text, const char *subcommand, const char *arguments);
struct fix aws_fix_target_attribute(const struct builder *builder, const struct port *port,
                                    const char *key, const char *value);
/* The items as words of a shell command. */
const char *aws_shell_words(struct arena *arena, struct strings items);
/* The ARN of the port's target group, or NULL. */
const char *aws_group_arn(const struct port *port);
/* The command that lists who changed this resource; for NULL, who deleted a load balancer. */
const char *aws_audit_command(const struct builder *builder, const char *resource);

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
/* Whether the list has the port's target port or node port, which authors mistake for its own. */
bool aws_list_has_backend(const struct builder *builder, struct strings list,
                          const struct port *port);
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
/* For a list that a chart rendered empty, and that the controller does not take as absent. */
void aws_reject_empty_list(const struct builder *builder, const char *key);
/* For an annotation that needs a dual-stack NLB. Call it after adding the IP family's field. */
void aws_reject_unless_dual_stack(const struct builder *builder, struct annotation *annotation);
unsigned aws_count_asked_subnets(const struct builder *builder);
struct field *aws_want_subnets(const struct builder *builder);
struct field *aws_want_addresses(const struct builder *builder, const char *name, const char *key);
struct field *aws_want_listeners(struct builder *builder);
void aws_want_tls(struct builder *builder);
void aws_want_backend_protocol(const struct builder *builder, const struct port *port);
struct requested aws_requested_target_type(const struct builder *builder);
void aws_want_tags(const struct builder *builder, struct pairs tags);

/* The exposure that is asked for, or else the present one. Call aws_want_exposure() first. */
enum exposure aws_intended_exposure(const struct builder *builder);
bool aws_scheme_differs(const struct builder *builder);
/* The annotation with fixed addresses that an NLB of that exposure cannot have, or NULL. */
struct annotation *aws_unsuitable_addresses(const struct builder *builder);
struct diagnosis aws_diagnose_unsuitable(const struct builder *builder,
                                         const struct annotation *addresses);
/* Gives the field that cause and fix, if it is that annotation's. Returns whether it is. */
bool aws_explain_unsuitable(const struct builder *builder, struct field *field);
/* The NLB's subnets that are among `wanted`, each with its fixed address of this kind or NULL. */
struct pairs aws_staying_subnets(const struct builder *builder, struct strings wanted,
                                 const char *kind);
/* Whether each has one of these addresses already. AWS changes none in a subnet that stays. */
bool aws_keeps_addresses(struct pairs staying, struct strings addresses);
/* Gives the cloud controller's NLB these subnets and addresses. Empty if that takes a new NLB. */
struct fix aws_fix_nlb_subnets(const struct builder *builder, struct strings wanted,
                               struct strings addresses);

/* Whether the targets are nodes, going by the target group if there is one. */
bool aws_targets_instances(const struct builder *builder, const struct port *port);
/* Expects the listener's target groups and their weights, and adds to `weighted`. */
void aws_want_forwards(struct builder *builder, const struct port *port);

/* Whether recent releases of the cloud controller refuse the Service for having this key. */
bool aws_is_refused_on_this_type(const struct builder *builder,
                                 const struct annotation *annotation);

/* Something that may make each reconcile fail before it gets to the checks in `stops`. */
struct obstacle {
    struct diagnosis diagnosis;
    check_set stops;
};
struct obstacles LIST_OF(struct obstacle);
/* Call it after adding the fields. */
struct obstacles aws_obstacles(const struct builder *builder);

/* The last two steps. One says which fields a reconcile sets, and where to look for an edit. The
 * other makes every fix that replaces the load balancer safe. */
void aws_mark_enforced(const struct builder *builder);
void aws_guard_replacement(const struct builder *builder);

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
