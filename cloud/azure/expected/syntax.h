/* How cloud-provider-azure reads values. */
#ifndef LBDRIFT_AZURE_EXPECTED_SYNTAX_H
#define LBDRIFT_AZURE_EXPECTED_SYNTAX_H

#include "lbdrift/annotation.h"

extern const struct syntax azure_exactly_true, azure_bool, azure_trimmed_bool;
extern const struct syntax azure_idle_minutes, azure_probe_seconds, azure_probe_count,
    azure_pls_address_count;
extern const struct syntax azure_name, azure_trimmed_name, azure_path, azure_probe_port,
    azure_probe_protocol, azure_prefix_id;
extern const struct syntax azure_ipv4, azure_ipv6;
/* What these mean is a list with commas. */
extern const struct syntax azure_addresses, azure_ranges, azure_names, azure_optional_names,
    azure_tags;
/* What these mean is a list with spaces. */
extern const struct syntax azure_words, azure_ipv4_words;

/* The pairs of "k=v,k=v" that the controller takes. Of two with one key, the later wins. */
struct pairs azure_tags_parse(struct arena *arena, const char *text);
/* Sets a tag, whatever the case of its key. */
void azure_tags_set(struct arena *arena, struct pairs *tags, const char *key, const char *value);

/* The network that a range plainly means, or NULL. The controller takes it only if `*exact`. */
const char *azure_range_meant(struct arena *arena, const char *text, bool *exact);

#endif
