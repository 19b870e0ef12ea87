#include "azure/observed/traffic.h"

#include "azure/observed/fields.h"
#include "azure/observed/judge.h"
#include "lbdrift/memory.h"

struct survey *azure_survey_new(struct arena *arena, const struct search *search,
                                const struct resource_set *network,
                                const struct zero_history *zeros)
{
    struct survey *survey = ARENA_NEW(arena, struct survey);
    *survey = (struct survey){arena, search, network, zeros};
    map_free_with(arena, &survey->rosters);
    map_free_with(arena, &survey->node_by_address);
    return survey;
}

/* A rule for a port or family that the Service does not have is left to the other checks. */
static struct lanes find_lanes(struct arena *arena, const struct service *service,
                               const struct match_result *match)
{
    struct lanes lanes = {0};
    EACH_FAMILY (family) {
        const struct matched_frontend *matched =
            azure_has_family(service, family) ? match_frontend(match, family) : NULL;
        for (unsigned i = 0; matched && i < service->ports.count; i++) {
            const struct rule *rule = rule_for_port(matched, &service->ports.items[i]);
            if (rule && !(lanes.count && lanes.items[lanes.count - 1].rule == rule))
                *LIST_PUSH(arena, &lanes) =
                    (struct lane){matched, rule, matched->frontend->balancer,
                                  rule_scope(arena, service, family, rule->protocol, rule->port)};
        }
    }
    return lanes;
}

static void conclude(const struct judge *judge)
{
    struct lb *have = &judge->comparison->have;
    if (!judge->blind)
        lb_cover(have, CHECK_BIT(judge->check), COVERED);
    for (unsigned i = 0; judge->unsettled && i < have->traffic.faults.count; i++) {
        if (have->traffic.faults.items[i].check != judge->check)
            continue;
        have->updating |= CHECK_BIT(judge->check);
        if (!have->failure)
            have->failure = arena_strdup(judge->arena, judge->unsettled);
    }
}

struct resource_ids azure_judge_traffic(struct survey *survey, struct arena *scratch,
                                        struct comparison *comparison, check_set *open)
{
    static const struct {
        enum check check;
        void (*judge)(struct judge *judge);
    } checks[] = {{CHECK_TARGETS, azure_judge_targets},
                  {CHECK_TARGET_HEALTH, azure_judge_health},
                  {CHECK_NETWORK_PATH, azure_judge_path}};
    const struct service *service = comparison->annotations->service;
    struct match_result match =
        azure_match_service(scratch, survey->search, comparison->annotations);
    struct lanes lanes = find_lanes(scratch, service, &match);
    struct resource_ids to_read = {0};
    for (size_t i = 0; i < COUNT_OF(checks); i++) {
        if (!(*open & CHECK_BIT(checks[i].check)))
            continue;
        struct judge judge = {survey,
                              survey->arena,
                              scratch,
                              survey->search->settings,
                              comparison,
                              service,
                              comparison->backends,
                              &match,
                              lanes,
                              &to_read,
                              checks[i].check};
        checks[i].judge(&judge);
        if (judge.incomplete)
            continue;
        conclude(&judge);
        *open &= ~CHECK_BIT(judge.check);
    }
    return to_read;
}
