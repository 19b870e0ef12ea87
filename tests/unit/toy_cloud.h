/* A made-up cloud with two controllers, to test what no real cloud may be special in. */
#ifndef LBDRIFT_TESTS_TOY_CLOUD_H
#define LBDRIFT_TESTS_TOY_CLOUD_H

#include "unit.h"

#include "drift/assess.h"

#define TOY(name) "service.beta.kubernetes.io/toy-load-balancer-" name

extern const struct catalogue toy_catalogue;
extern const struct controller toy_controller;

/* One Service with its evidence: provisioned, read in full, and long unchanged. */
struct toy {
    struct service service;
    struct comparison comparison;
    struct declared declared;
    struct controller_events controller_events;
    struct evidence evidence;
};

/* Takes keys and values, ending in NULL. */
struct toy *toy_new(const char *const *written);
#define TOY_WITH(...) toy_new((const char *const[]){__VA_ARGS__, NULL})
/* Reads the annotations again, after a test has changed the Service. */
struct annotations *toy_read(struct toy *toy);
/* Adds a field to both sides. Returns the expected one. */
struct field *toy_field(struct toy *toy, enum check check, const char *name, const char *want,
                        const char *have);

#endif
