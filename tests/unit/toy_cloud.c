#include "toy_cloud.h"

#include "lbdrift/memory.h"

static const struct syntax scheme = {
    .read = syntax_read_choice,
    .doc = "internal or internet-facing",
    .choices = (const char *const[]){"internal", "internet-facing", NULL}};
static const struct syntax minutes = {
    .read = syntax_read_integer, .doc = "4 to 100", .least = 4, .most = 100};

static const struct annotation_spec own[] = {
    {TOY("scheme"), &scheme, CHECK_EXPOSURE},
    {TOY("idle-timeout"), &minutes, CHECK_ATTRIBUTES},
    {TOY("ipv4"), &syntax_text, CHECK_ADDRESS},
    {TOY("ipv6"), &syntax_text, CHECK_ADDRESS},
    {TOY("attributes.*"), &syntax_text, CHECK_ATTRIBUTES},
    {"service.beta.kubernetes.io/port_*_no_probe", &syntax_go_bool, CHECK_HEALTH_CHECK},
};
static const struct annotation_spec others[] = {{TOY("name"), &syntax_text, CHECK_ADDRESS}};

const struct controller toy_controller = {"toy", "the toy controller", own, COUNT_OF(own)};
static const struct controller other = {"other", "the other controller", others, COUNT_OF(others)};

const struct catalogue toy_catalogue = {
    (const struct controller *const[]){&toy_controller, &other, NULL},
    (const char *const[]){TOY(""), NULL},
};

struct annotations *toy_read(struct toy *toy)
{
    return toy->comparison.annotations = annotations_parse(scratch, &toy_catalogue, &toy_controller,
                                                           &toy->service, toy->declared.lost);
}

struct toy *toy_new(const char *const *written)
{
    struct toy *toy = ARENA_NEW(scratch, struct toy);
    toy->service = (struct service){"shop", "web", "uid", .type = SERVICE_LOAD_BALANCER};
    strings_add(scratch, &toy->service.addresses, "203.0.113.7");
    for (; *written; written += 2)
        pairs_add(scratch, &toy->service.annotations, written[0], written[1]);
    toy->comparison.have.existence = EXISTENCE_PRESENT;
    toy->comparison.have.exposure = EXPOSURE_PUBLIC;
    lb_cover(&toy->comparison.have, FIELD_CHECKS | TRAFFIC_CHECKS, COVERED);
    toy->evidence = (struct evidence){{CLAIM_ASKED, &toy_controller},
                                      &toy->comparison,
                                      &toy->declared,
                                      &toy->controller_events,
                                      .now = 100000,
                                      .grace = 120,
                                      .changed_at = 1000};
    toy_read(toy);
    return toy;
}

struct field *toy_field(struct toy *toy, enum check check, const char *name, const char *want,
                        const char *have)
{
    lb_add(scratch, &toy->comparison.have, check, NULL, name, NULL)->values =
        text_split(scratch, have, ",");
    struct field *field = lb_add(scratch, &toy->comparison.want, check, NULL, name, NULL);
    field->values = text_split(scratch, want, ",");
    return field;
}
