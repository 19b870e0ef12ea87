/* The command line. */
#ifndef LBDRIFT_OPTIONS_OPTIONS_H
#define LBDRIFT_OPTIONS_OPTIONS_H

#include "lbdrift/cloud.h"
#include "lbdrift/log.h"
#include "model/baseline.h"
#include "model/policy.h"

enum command { COMMAND_RUN, COMMAND_CHECK, COMMAND_EXPLAIN, COMMAND_LINT };

enum exit_code { EXIT_CLEAN = 0, EXIT_FINDINGS = 1, EXIT_TROUBLE = 2 };

enum output_format { OUTPUT_TABLE, OUTPUT_JSON, OUTPUT_WIDE, OUTPUT_SARIF, OUTPUT_GITHUB };

/* The validated options, with the command's defaults filled in. A text that is not set is NULL. */
struct options {
    enum command command;
    const char *name;    /* the one Service of `check` or `explain` */
    const char *address; /* a host name or an IP by which `explain` is to find it instead */
    const char *namespace;
    bool all_namespaces; /* -A, or `run` without -n */
    const struct selector *selector;
    enum output_format output;
    enum severity fail_on;               /* the least that gives EXIT_FINDINGS */
    struct strings files;                /* lint -f */
    struct strings values, excluded;     /* lint --values and --exclude */
    const struct controller *controller; /* lint --controller, which also sets `provider` */

    const char *kubeconfig, *context;
    const struct provider *provider; /* --cloud */
    struct cloud_hints hints;        /* its flags, file and cluster name */
    double grace, interval, details_interval, cloud_qps;
    bool cloud_qps_given;

    struct policy_flags policy;
    const struct baseline *baseline;
    struct strings manifests;
    unsigned intent_sources;
    const char *explain_flags; /* for the command that `check` suggests: " --context prod" */

    const char *listen;
    bool leader_elect;
    const char *leader_elect_namespace;

    enum log_style log_style;
    enum log_level log_level;
};

enum options_outcome {
    OPTIONS_READY,
    OPTIONS_ANSWERED, /* help or the version has been printed */
    OPTIONS_WRONG,    /* `err` has one line that names the flag */
};

enum options_outcome options_parse(struct arena *arena, int count, char **words,
                                   struct options *options, struct error *err);

#endif
