#include "aws/observed/admission.h"

bool aws_rule_covers(const struct rule *rule, bool udp, int port)
{
    return (udp ? rule->udp : rule->tcp) && rule->first_port <= port && port <= rule->last_port;
}

struct strings aws_admitted(struct arena *arena, struct security_groups groups,
                            enum direction direction, bool udp, int port)
{
    struct strings admitted = {0};

    for (unsigned i = 0; i < groups.count; i++) {
        struct rules rules =
            direction == INBOUND ? groups.items[i]->rules : groups.items[i]->outbound_rules;

        for (unsigned j = 0; j < rules.count; j++)
            if (aws_rule_covers(&rules.items[j], udp, port))
                strings_add_once(arena, &admitted, rules.items[j].source);
    }
    return admitted;
}

bool aws_admits(struct arena *arena, struct strings admitted, struct peer peer)
{
    for (unsigned i = 0; i < peer.groups.count; i++)
        if (strings_have(admitted, peer.groups.items[i]))
            return true;
    return peer.addresses.count &&
           ranges_common(arena, ranges_parse(arena, admitted, NULL), peer.addresses).count;
}

bool aws_may_admit(struct arena *arena, struct strings admitted, struct peer peer)
{
    for (unsigned i = 0; i < admitted.count; i++)
        if (text_starts(admitted.items[i], "pl-"))
            return true;
    return aws_admits(arena, admitted, peer);
}
