/* What the expected_*.c files share. */
#ifndef LBDRIFT_AWS_EXPECTING_H
#define LBDRIFT_AWS_EXPECTING_H

#include "catalogue.h"
#include "expected.h"
#include "values.h"

#define RECREATE                                                                                   \
    "delete the Service, wait until it is gone and create it again, which replaces the load "      \
    "balancer and its address"

/* One port number of the Service. */
struct front {
    const struct service_port *port; /* the first with that number */
    const char *scope;
    const char *transport;
    bool tcp, udp, tls;
    const struct listener *listener;  /* the one that is there, if it has that transport */
    const struct target_group *group; /* the Service's own behind it */
    bool stray; /* there is no such listener, and all else about the port would only follow */
};

struct expecting {
    struct arena *arena;
    const struct settings *settings;
    struct annotations *annotations;
    const struct service *service;
    const struct site *site;         /* these two may be NULL */
    const struct balancer *balancer; /* the one in use */
    struct lb *want;
    bool classic;
    struct fronts LIST_OF(struct front) fronts;
};

#define EACH_FRONT(front, x)                                                                       \
    for (struct front *front = (x)->fronts.items;                                                  \
         (front) && (front) < (x)->fronts.items + (x)->fronts.count; (front)++)

/* What the author says under one key. */
struct ask {
    struct annotation *annotation;
    const char *value; /* its plain sense; NULL if there is none, or it is empty */
    bool unclear;      /* it says something with no plain sense, so the setting is not compared */
};

struct ask aws_ask(const struct expecting *x, const char *key);
/* The same wish, asking for another value. */
struct ask aws_ask_as(struct ask ask, const char *value);

/* Expects what was asked for, else `otherwise`. With neither, the field that is returned is in no
 * list. `front` is NULL for the whole load balancer. */
struct field *aws_want(const struct expecting *x, enum check check, const struct front *front,
                       const char *name, struct ask ask, const char *otherwise);
struct field *aws_want_list(const struct expecting *x, enum check check, const char *name,
                            struct ask ask);
/* An attribute, which AWS may leave out of its list. */
struct field *aws_want_attribute(const struct expecting *x, const struct front *front,
                                 const char *key, struct ask ask, const char *otherwise);
struct field *aws_want_proxy(const struct expecting *x, const struct front *front, struct ask ask,
                             const char *otherwise);
/* Says why another pass would not mend a difference, and what would. */
void aws_explain(struct field *field, const char *cause, const char *fix);
void aws_obstacle(const struct expecting *x, const char *path, const char *cause, const char *fix);
void aws_hint(const struct expecting *x, const char *hint);

/* Whether the list has the number or the name of one of the front's ports. */
bool aws_names_front(const struct expecting *x, struct strings list, const struct front *front);
/* The first item that is no port of the Service, or NULL. */
const char *aws_unknown_port(const struct expecting *x, struct strings list);
/* As in the keys of annotations: "TLS-443". */
const char *aws_listener_name(const struct expecting *x, const struct front *front);
/* Whether the front's target group is there to compare, or nothing is known of it. */
bool aws_has_target(const struct expecting *x, const struct front *front);
/* Whether the listener ends TLS just if it should, or nothing is known of it. */
bool aws_tls_agrees(const struct front *front);

/* The steps that both controllers take. aws_want_listeners() comes before anything about a port. */
struct field *aws_want_exposure(const struct expecting *x, struct ask ask, bool internal);
struct field *aws_want_subnets(const struct expecting *x);
struct field *aws_want_addresses(const struct expecting *x, const char *name, const char *key);
struct field *aws_want_listeners(struct expecting *x);
void aws_want_tls(struct expecting *x);
void aws_want_backend_protocol(const struct expecting *x, const struct front *front);
struct ask aws_ask_target_type(const struct expecting *x);
void aws_want_tags(const struct expecting *x, struct pairs tags);

void aws_expect_of_cloud_controller(struct expecting *x);
void aws_expect_of_lbc(struct expecting *x);
void aws_expect_lbc_attributes(const struct expecting *x);
void aws_expect_cloud_controller_probes(const struct expecting *x);
void aws_expect_lbc_probes(const struct expecting *x);
void aws_expect_cloud_controller_firewall(const struct expecting *x);
void aws_expect_lbc_firewall(const struct expecting *x);
/* A value that nothing reads is not rejected either. Accepts NULL. */
void aws_leave_unread(const struct expecting *x, struct annotation *annotation);
/* Marks the wishes that have no effect with this controller, or this kind of load balancer. */
void aws_mark_ignored(const struct expecting *x);

#endif
