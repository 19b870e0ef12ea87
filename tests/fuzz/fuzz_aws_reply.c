/* The input is a reply to each operation in turn, and an error's body. */
#include <stdint.h>

#include "aws/api/client.h"
#include "aws/api/reply.h"
#include "aws/api/traffic_reply.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool take_as_anything(void *user, const struct xml *member)
{
    struct arena *arena = user;
    struct balancer *balancer;
    struct pairs attributes = {0};

    for (int classic = 0; classic <= 1; classic++)
        if (aws_parse_balancer(arena, member, classic, &balancer) && balancer) {
            balancer->owner_tags = aws_owner_tags(arena, aws_parse_tags(arena, member));
            aws_copy_balancer(arena, NULL, balancer);
        }
    aws_parse_listener(arena, member, &(struct listener){0});
    aws_parse_target_group(arena, member, &(struct target_group){0});
    aws_parse_policy(arena, member, &(struct classic_policy){0});
    aws_parse_security_group(arena, member, &(struct security_group){0});
    aws_parse_target(arena, member, &(struct target){0});
    aws_parse_classic_target(arena, member, &(struct target){0});
    XML_EACH (item, member, "instancesSet")
        aws_parse_instance(arena, item, &(struct instance){0});
    aws_parse_interface(arena, member, &(struct interface){0});
    aws_parse_subnet(arena, member, &(struct subnet){0});
    aws_parse_route_table(arena, member, &(struct route_table){0});
    aws_parse_classic_attribute(arena, member, &attributes);
    return aws_parse_attribute(arena, member, &attributes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena *arena = arena_new();
    struct http_reply reply = {400, (const char *)data, size, {ERROR_INVALID}};

    for (enum operation operation = 0; operation < OP_COUNT; operation++) {
        struct call call = {operation, .take = take_as_anything, .user = arena};
        const char *marker;
        struct error err;

        aws_parse_reply(arena, &call, reply.body, size, &marker, &err);
    }
    aws_classify("operation", &reply);
    arena_free(arena);
    return 0;
}
