/* One Service, shop/web with port 443, and its load balancer as the controller would make it. */
#ifndef LBDRIFT_TESTS_AWS_FIXTURE_H
#define LBDRIFT_TESTS_AWS_FIXTURE_H

#include "aws/api/details.h"
#include "aws/expected/catalogue.h"
#include "aws/expected/claim.h"
#include "aws/observed/fields.h"
#include "unit.h"

#define UID "0123abcd-0000-4000-8000-00000000000f"
#define UID_NAME "a0123abcd00004000800000000000000"
#define ANNOTATE "kubectl annotate service -n shop web --overwrite "
#define CERTIFICATE "arn:aws:acm:us-east-1:1:certificate/one"

struct fixture {
    struct service service;
    struct settings settings;
    struct balancer balancer;
    struct details details;
    struct listener *listener;    /* on port 443; invalid once another is added */
    struct target_group *targets; /* behind it, on an NLB */
    struct security_group *group; /* the controller's own, or else the nodes' */
    struct lb want;               /* of the last fixture_checks() */
    struct findings findings;     /* of the last fixture_checks() */
};

struct fixture *fixture_classic(void);
struct fixture *fixture_nlb(void); /* made by the cloud controller */
struct fixture *fixture_lbc(void);
struct fixture *fixture_auto_mode(void);

/* `key` is short for AWS's annotation, unless it has a slash. Replaces an earlier value. */
void fixture_annotate(struct fixture *fixture, const char *key, const char *value);
void fixture_set(struct pairs *pairs, const char *key, const char *value);
struct service_port *fixture_add_port(struct fixture *fixture, int port, const char *protocol);
struct security_group *fixture_attach(struct fixture *fixture, const char *id);
struct rule *fixture_allow(struct security_group *group, int first, int last, const char *source);
void fixture_terminate_tls(struct fixture *fixture);

/* The ids of the findings, sorted and joined by spaces. */
const char *fixture_checks(struct fixture *fixture);
/* Cause and fix of one of them. */
const char *fixture_advice(const struct fixture *fixture, enum check check);
/* The commands of its fix, one on each line. */
const char *fixture_commands(const struct fixture *fixture, enum check check);
enum severity fixture_severity(const struct fixture *fixture, enum check check);

#define assert_finds(fixture, checks) assert_string_equal(fixture_checks(fixture), (checks))

#endif
