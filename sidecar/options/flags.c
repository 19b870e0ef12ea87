#include "options/flags.h"

#include "lbdrift/memory.h"

const struct command_manual command_manuals[COMMAND_COUNT] = {
    [COMMAND_RUN] = {"run", "", "Keep watching; report as Events and metrics",
                     "Watches Services in all namespaces, compares each with its load balancer, "
                     "writes Events, and serves /metrics, /healthz and /readyz. It runs until "
                     "SIGTERM.",
                     "  lbdrift run --leader-elect\n"
                     "  lbdrift run --expect 'db/*:exposure=internal' --ignore 'shop/*:tags'\n"},
    [COMMAND_CHECK] = {"check", " [NAME]", "Compare Services with their load balancers once",
                       "Compares Services with their load balancers once, and writes nothing. If "
                       "one differs within its grace period, check waits and reads it again. "
                       "Orphans are reported with -A and no selector.",
                       "  lbdrift check -A\n"
                       "  lbdrift check -n shop web -o json\n"
                       "  terraform show -json | lbdrift check -A --manifests -\n"},
    [COMMAND_EXPLAIN] = {"explain", " NAME", "Show one Service field by field",
                         "Shows every field of one Service's load balancer: what was asked for, "
                         "where, and what the cloud has. Causes, fixes and hints follow.",
                         "  lbdrift explain -n shop web\n"
                         "  lbdrift explain svc/web --manifests deploy/\n"},
    [COMMAND_LINT] = {"lint", " -f PATH", "Find mistakes in manifests, before applying them",
                      "Finds misspelt keys, bad values and annotations on the wrong object in "
                      "manifests. It needs neither cluster nor cloud.",
                      "  lbdrift lint -f deploy/\n"
                      "  helm template web ./chart | lbdrift lint -f -\n"},
};

enum {
    RUN = COMMAND_BIT(COMMAND_RUN),
    CHECK = COMMAND_BIT(COMMAND_CHECK),
    EXPLAIN = COMMAND_BIT(COMMAND_EXPLAIN),
    LINT = COMMAND_BIT(COMMAND_LINT),
    LIVE = RUN | CHECK | EXPLAIN,
    EVERY = LIVE | LINT,
};

enum { DAY = 24 * 60 * 60 };

#define FIELD(member) .field = offsetof(struct options, member)

static const struct flag own_flags[] = {
    {"filename", 'f', "PATH", GROUP_SCOPE, LINT, set_paths,
     "A YAML or JSON file, a folder of them, or - for standard input. May be repeated",
     FIELD(files)},
    {"namespace", 'n', "NAME", GROUP_SCOPE, EVERY, set_namespace,
     "Look at this namespace only; for lint, that of manifests which name none", FIELD(namespace),
     .may_be_empty = true},
    {"all-namespaces", 'A', NULL, GROUP_SCOPE, RUN | CHECK, set_switch, "Look at every namespace",
     FIELD(all_namespaces)},
    {"selector", 'l', "SELECTOR", GROUP_SCOPE, RUN | CHECK, set_selector,
     "Look only at Services with these labels, such as app=web", .may_be_empty = true},

    {"expect", 0, "RULE", GROUP_INTENT, LIVE, set_list,
     "What load balancers must be, such as 'db/*:exposure=internal' or type=network. May be "
     "repeated",
     FIELD(policy.expect)},
    {"ignore", 0, "RULE", GROUP_INTENT, EVERY, set_list,
     "Checks or annotation keys to leave out, such as 'shop/*:tags'. May be repeated",
     FIELD(policy.ignore)},
    {"manifests", 0, "PATH", GROUP_INTENT, LIVE, set_paths,
     "More declared intent: manifests or Terraform's JSON, as a file, a folder, or - for standard "
     "input. May be repeated",
     FIELD(manifests)},
    {"intent", 0, "LIST", GROUP_INTENT, LIVE, set_intent,
     "Where in the cluster to look for declared intent: owner, last-applied, helm (which reads "
     "Secrets), or none",
     .preset = "owner,last-applied,helm", .run_preset = "owner,last-applied"},

    {"kubeconfig", 0, "FILE", GROUP_CLUSTER, LIVE, set_text,
     "Instead of $KUBECONFIG, ~/.kube/config or the Pod's ServiceAccount", FIELD(kubeconfig),
     .may_be_empty = true},
    {"context", 0, "NAME", GROUP_CLUSTER, LIVE, set_text, "The kubeconfig's context to use",
     FIELD(context), .may_be_empty = true},
    {"cloud", 0, "CLOUD", GROUP_CLUSTER, EVERY, set_cloud,
     "The cloud, if lbdrift cannot tell by itself"},
    {"cloud-config", 0, "FILE", GROUP_CLUSTER, LIVE, set_text,
     "The cloud controller's own configuration file", FIELD(hints.config_file)},
    {"cluster-name", 0, "NAME", GROUP_CLUSTER, LIVE, set_text,
     "The cluster's name in the cloud's tags, if lbdrift cannot tell by itself",
     FIELD(hints.cluster_name)},

    {"grace", 0, "DURATION", GROUP_PACE, LIVE, set_duration,
     "How long a controller gets to catch up", .preset = "2m", FIELD(grace), .most = DAY},
    {"interval", 0, "DURATION", GROUP_PACE, RUN, set_duration,
     "How often to list the cloud's load balancers", .preset = "1m", FIELD(interval), .least = 0.01,
     .most = DAY},
    {"details-interval", 0, "DURATION", GROUP_PACE, RUN, set_duration,
     "How often to read each load balancer's details, as far as --cloud-qps allows",
     .preset = "10m", FIELD(details_interval), .least = 0.01, .most = 7 * DAY},
    {"cloud-qps", 0, "RATE", GROUP_PACE, LIVE, set_rate,
     "Cloud calls per second, out of the quota that the controller also uses", .preset = "8",
     .run_preset = "2", FIELD(cloud_qps), .least = 0.01, .most = 100000},

    {"listen", 0, "ADDRESS", GROUP_RUN, RUN, set_listen,
     "Where to serve /metrics, /healthz and /readyz", .preset = ":9732"},
    {"leader-elect", 0, NULL, GROUP_RUN, RUN, set_switch,
     "Work only while holding the Lease lbdrift", FIELD(leader_elect)},
    {"leader-elect-namespace", 0, "NAME", GROUP_RUN, RUN, set_namespace,
     "The Lease's namespace, instead of the Pod's", FIELD(leader_elect_namespace)},

    {"output", 'o', "FORMAT", GROUP_OUTPUT, CHECK | EXPLAIN | LINT, set_output, "table or json",
     .preset = "table"},
    {"log-format", 0, "FORMAT", GROUP_OUTPUT, EVERY, set_log_format,
     "text (with time and level) or json, on standard error", .run_preset = "text"},
    {"log-level", 0, "LEVEL", GROUP_OUTPUT, EVERY, set_log_level, "debug, info, warning or error",
     .preset = "info"},
    {"verbose", 'v', NULL, GROUP_OUTPUT, EVERY, set_verbose, "The same as --log-level debug"},
    {"help", 'h', NULL, GROUP_OUTPUT, EVERY, NULL, "Print help"},
    {"version", 0, NULL, GROUP_OUTPUT, EVERY, NULL, "Print the version"},
};

struct strings provider_ids(struct arena *arena)
{
    struct strings ids = {0};
    for (const struct provider *const *provider = providers; *provider; provider++)
        strings_add(arena, &ids, (*provider)->id);
    return ids;
}

struct flags flags_all(struct arena *arena)
{
    struct flags flags = {0};
    for (size_t i = 0; i < COUNT_OF(own_flags); i++) {
        struct flag *flag = LIST_PUSH(arena, &flags);
        *flag = own_flags[i];
        if (flag->set == set_cloud)
            flag->value_name = strings_join(arena, provider_ids(arena), "|");
    }
    for (const struct provider *const *provider = providers; *provider; provider++)
        for (const struct cloud_flag *own = (*provider)->flags; own && own->name; own++)
            *LIST_PUSH(arena, &flags) = (struct flag){.name = own->name,
                                                      .value_name = own->value_name,
                                                      .group = GROUP_CLUSTER,
                                                      .commands = LIVE,
                                                      .set = set_cloud_flag,
                                                      .help = own->help,
                                                      .provider = *provider,
                                                      .check = own->check};
    return flags;
}

const char *flag_preset(const struct flag *flag, enum command command)
{
    return command == COMMAND_RUN && flag->run_preset ? flag->run_preset : flag->preset;
}
