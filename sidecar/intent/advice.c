#include "intent/advice.h"

#include "manifest/operators.h"

#define IF_ON_PURPOSE "; if something removes it on purpose, add its key to lbdrift/ignore"

struct advice {
    const char *cause, *fix;
};

static const char *place_of(struct arena *arena, const struct source *source,
                            const struct block *block)
{
    if (source->origin == ORIGIN_OWNER)
        return arena_printf(arena, "%s, %s%s", source->name, block->path,
                            block->applied ? " in its last applied manifest" : "");
    if (!block->service)
        return arena_printf(arena, "%s, %s%s", source->name,
                            *block->path ? "values at " : "top of the values", block->path);
    if (source->origin == ORIGIN_RELEASE)
        return arena_printf(arena, "%s, rendered manifest", source->name);
    return arena_printf(arena, "%s, %s", source->name, block->path);
}

static struct advice for_owner(struct arena *arena, const struct source *source,
                               const struct block *block)
{
    const struct known_operator *known = source->known;
    const struct dead_end *dead_end = operator_dead_end(known, block->path);
    bool forwarded = operator_forwards(known, block->path);
    bool own = text_is(block->path, "metadata.annotations");
    const char *move = known ? known->fix
                             : "move the annotation to the field that the operator passes on to "
                               "the Service (kubectl explain lists the fields); if there is none, "
                               "annotate the Service itself";
    if (dead_end)
        return (struct advice){dead_end->cause, move};
    if (block->applied && forwarded)
        return (struct advice){
            "it was applied and is not on the object: the installed CRD is too old to have this "
            "field, or someone removed it",
            "upgrade the operator and its CRD if the field is unknown, and apply the manifest "
            "again"};
    if (block->applied && !own)
        return (struct advice){
            arena_printf(arena,
                         "it was applied and is not on the object: the API server drops %s if "
                         "the CRD has no such field",
                         block->path),
            move};
    if (forwarded)
        return (struct advice){
            "the operator passes this field on, so it is failing or too old, or something "
            "removed the annotation from the Service",
            "check the operator's version and its log" IF_ON_PURPOSE};
    if (own)
        return (struct advice){
            "the operator does not copy its resource's annotations to the Service", move};
    return (struct advice){
        arena_printf(arena, "the operator did not pass %s on to the Service", block->path), move};
}

static struct advice for_values(struct arena *arena, const struct source *source,
                                const struct ruling *ruling)
{
    if (ruling->entry->split)
        return (struct advice){
            "the key's dots were not escaped in --set, so Helm split it into nested maps",
            "escape each dot of the key with a backslash, or put it in a values file, and "
            "upgrade the release"};
    const char *path = *ruling->block->path ? ruling->block->path : "the top of the values";
    const char *fix = "move the annotation to the value that the chart reads for this Service "
                      "(helm show values lists them), or upgrade to a chart that passes it on";
    if (source->origin == ORIGIN_RELEASE)
        return (struct advice){
            arena_printf(arena, "the chart does not render %s on this Service", path), fix};
    return (struct advice){arena_printf(arena,
                                        "the chart does not render %s on this Service, or the "
                                        "annotation was removed; terraform plan notices neither",
                                        path),
                           fix};
}

static struct advice for_manifest(const struct source *source, const struct block *block)
{
    if (source->origin == ORIGIN_RELEASE)
        return (struct advice){"Helm rendered the annotation, and something removed it afterwards",
                               "run helm upgrade again to put it back" IF_ON_PURPOSE};
    if (source->origin == ORIGIN_APPLIED)
        return (struct advice){"the annotation was applied, and something removed it afterwards",
                               "apply the manifest again, without the annotation if it is no "
                               "longer wanted" IF_ON_PURPOSE};
    if (source->origin == ORIGIN_FILE)
        return (struct advice){
            "the manifest has not been applied, or something removed the annotation afterwards",
            "apply the manifest" IF_ON_PURPOSE};
    if (text_starts(block->path, "manifest."))
        return (struct advice){
            "the annotation was removed or never applied, and terraform plan does not notice one "
            "that is gone from a kubernetes_manifest",
            "put it back on the Service with kubectl annotate" IF_ON_PURPOSE};
    return (struct advice){"the annotation was removed or never applied (the kubernetes provider "
                           "refused kubernetes.io keys up to version 1.6)",
                           "run terraform apply" IF_ON_PURPOSE};
}

static struct advice advise(struct arena *arena, const struct source *source,
                            const struct ruling *ruling)
{
    if (ruling->fate == FATE_ARRIVED)
        return (struct advice){0};
    if (ruling->fate == FATE_UNCLEAR)
        return (struct advice){"it is not on this Service, and may be meant for something else",
                               "if it is meant for this Service, move it to a field that is "
                               "passed on to it"};
    if (source->origin == ORIGIN_OWNER)
        return for_owner(arena, source, ruling->block);
    return ruling->block->service ? for_manifest(source, ruling->block)
                                  : for_values(arena, source, ruling);
}

struct lost_annotation advice_for(struct arena *arena, const struct source *source,
                                  const struct ruling *ruling)
{
    struct advice advice = advise(arena, source, ruling);
    if (advice.fix && !text_is(ruling->entry->key, ruling->watched.key))
        advice.fix =
            arena_printf(arena, "correct the spelling of %s to %s, and %s",
                         text_quote(arena, ruling->entry->key), ruling->watched.key, advice.fix);
    return (struct lost_annotation){
        .key = arena_strdup(arena, ruling->watched.key),
        .value = arena_strdup(arena, ruling->entry->value),
        .source = place_of(arena, source, ruling->block),
        .cause = advice.cause,
        .fix = advice.fix,
    };
}
