/* Annotation keys and blocks that the tests of manifests share. */
#ifndef LBDRIFT_TESTS_MANIFEST_SAMPLE_KEYS_H
#define LBDRIFT_TESTS_MANIFEST_SAMPLE_KEYS_H

#define AWS "service.beta.kubernetes.io/aws-load-balancer-"
#define INTERNAL AWS "internal"
#define TYPE AWS "type"
#define HOSTNAME "external-dns.alpha.kubernetes.io/hostname"
/* Blocks, in flow style. */
#define ASKS_INTERNAL "{" INTERNAL ": 'true'}"
#define ASKS_NLB "{" TYPE ": nlb}"
#define ASKS_HOSTNAME "{" HOSTNAME ": a.example.com}"

#endif
