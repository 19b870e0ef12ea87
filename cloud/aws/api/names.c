#include "aws/api/names.h"

#include <ctype.h>
#include <openssl/evp.h>
#include <string.h>

#include "lbdrift/memory.h"

enum { MOST_NAME_LENGTH = 32 };

static const char *letters_and_digits(struct arena *arena, const char *text, size_t most)
{
    char *result = arena_alloc(arena, most + 1);

    for (size_t length = 0; text && *text && length < most; text++)
        if (isalnum((unsigned char)*text))
            result[length++] = *text;
    return result;
}

const char *aws_uid_name(struct arena *arena, const struct service *service)
{
    char *name = arena_alloc(arena, MOST_NAME_LENGTH + 1);
    size_t length = 0;

    name[length++] = 'a';
    for (const char *c = service->uid; c && *c && length < MOST_NAME_LENGTH; c++)
        if (*c != '-')
            name[length++] = *c;
    return name;
}

const char *aws_generated_prefix(struct arena *arena, const struct service *service)
{
    return arena_printf(arena, "k8s-%s-%s-", letters_and_digits(arena, service->namespace, 8),
                        letters_and_digits(arena, service->name, 8));
}

static const char *hashed_name(struct arena *arena, const struct service *service, const char *seed,
                               const EVP_MD *digest)
{
    unsigned char hash[EVP_MAX_MD_SIZE];

    if (!EVP_Digest(seed, strlen(seed), hash, NULL, digest, NULL))
        memory_exhausted();
    return arena_printf(arena, "%s%02x%02x%02x%02x%02x", aws_generated_prefix(arena, service),
                        hash[0], hash[1], hash[2], hash[3], hash[4]);
}

const char *aws_generated_name(struct arena *arena, const char *cluster_name,
                               const struct service *service, const char *scheme)
{
    const char *seed =
        arena_printf(arena, "%s%s%s", cluster_name, service->uid ? service->uid : "", scheme);

    return hashed_name(arena, service, seed, EVP_sha256());
}

const char *aws_target_group_name(struct arena *arena, const char *cluster_name,
                                  const struct service *service, int port,
                                  const struct target_group *group, const struct probe *probe)
{
    if (!group->port || !probe->protocol || !probe->interval)
        return NULL;

    const char *seed = arena_printf(arena, "%s%s%s%d%s%s%s%s%s", cluster_name, service->namespace,
                                    service->name, port, group->port, group->protocol,
                                    group->target_type, probe->protocol, probe->interval);

    return hashed_name(arena, service, seed, EVP_sha1());
}

bool aws_is_balancer_name(const char *name)
{
    size_t length = strlen(name);

    for (size_t i = 0; i < length; i++)
        if (!isalnum((unsigned char)name[i]) && name[i] != '-')
            return false;
    return length && length <= MOST_NAME_LENGTH && name[0] != '-' && name[length - 1] != '-' &&
           !text_starts(name, "internal-");
}

bool aws_is_uid_name(const char *name)
{
    return name[0] == 'a' && strlen(name) == MOST_NAME_LENGTH &&
           strspn(name, "0123456789abcdef") == MOST_NAME_LENGTH;
}

const char *aws_name_in_hostname(struct arena *arena, const char *hostname)
{
    if (!text_has_nocase(hostname, ".elb."))
        return NULL;
    if (text_starts(hostname, "internal-"))
        hostname += strlen("internal-");

    char *name = arena_strndup(arena, hostname, strcspn(hostname, "."));
    char *dash = strrchr(name, '-');

    if (!dash)
        return NULL;
    *dash = '\0';
    return aws_is_balancer_name(name) ? name : NULL;
}

struct fix aws_fix_unprotect(struct arena *arena, const char *region, const char *arn)
{
    return fix_command(
        arena, "turn off the NLB's deletion protection, in case it is on",
        arena_printf(arena,
                     "aws elbv2 modify-load-balancer-attributes --region %s --load-balancer-arn %s "
                     "--attributes Key=deletion_protection.enabled,Value=false",
                     text_shell_word(arena, region), text_shell_word(arena, arn)));
}

struct fix aws_fix_delete(struct arena *arena, const struct settings *settings,
                          const struct balancer *balancer, const char *text)
{
    struct fix delete = fix_command(
        arena, text,
        arena_printf(arena, "aws %s delete-load-balancer --region %s --load-balancer-%s %s",
                     balancer->classic ? "elb" : "elbv2", settings->region,
                     balancer->classic ? "name" : "arn",
                     text_shell_word(arena, aws_balancer_id(balancer))));

    if (balancer->classic)
        return delete;
    return fix_then(arena, aws_fix_unprotect(arena, settings->region, balancer->arn), delete);
}

struct fix aws_fix_leftovers(struct arena *arena, const struct balancer *balancer)
{
    if (balancer->classic)
        return fix_warn(
            arena,
            fix_text(arena, "delete its security group k8s-elb-%s, if it has one", balancer->name),
            "the nodes' group names it in a rule: remove only that source, as the others are in "
            "use");
    if (aws_is_uid_name(balancer->name))
        return fix_text(arena,
                        "delete its target groups and security group rules: those in the nodes' "
                        "group whose description ends in %s",
                        balancer->name);
    return fix_warn(
        arena,
        fix_text(
            arena,
            "delete its target groups and its own security group, unless another NLB uses them"),
        "the backend group and its rule in the nodes' group are shared, and must stay");
}
