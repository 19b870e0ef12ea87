/* One Service, shop/web with port 443, and its load balancer as the controller would make it. */
#ifndef LBDRIFT_TESTS_AWS_WORLD_H
#define LBDRIFT_TESTS_AWS_WORLD_H

#include "aws/catalogue.h"
#include "aws/site.h"
#include "unit.h"

#define UID "0123abcd-0000-4000-8000-00000000000f"
#define UID_NAME "a0123abcd00004000800000000000000"
#define CERTIFICATE "arn:aws:acm:us-east-1:1:certificate/one"

struct world {
    struct service service;
    struct settings settings;
    struct balancer balancer;
    struct site site;
    struct listener *listener;    /* port 443's, until another is added */
    struct target_group *targets; /* behind it, on an NLB */
    struct security_group *group; /* the controller's own, or else the nodes' */
    struct findings findings;     /* of the last world_checks() */
};

struct world *world_classic(void);
struct world *world_nlb(void); /* the cloud controller's */
struct world *world_lbc(void);
struct world *world_auto_mode(void);

/* `key` is short for AWS's annotation, unless it has a slash. Replaces an earlier value. */
void world_annotate(struct world *world, const char *key, const char *value);
void world_set(struct pairs *pairs, const char *key, const char *value);
struct service_port *world_add_port(struct world *world, int port, const char *protocol);
struct security_group *world_attach(struct world *world, const char *id);
struct rule *world_admit(struct security_group *group, int first, int last, const char *source);
void world_end_tls(struct world *world);

/* The ids of the findings, sorted and joined by spaces. */
const char *world_checks(struct world *world);
/* Cause and fix of one of them. */
const char *world_advice(const struct world *world, enum check check);
enum severity world_severity(const struct world *world, enum check check);

#define assert_finds(world, checks) assert_string_equal(world_checks(world), (checks))

#endif
