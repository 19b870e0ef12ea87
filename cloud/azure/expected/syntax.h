/* Value readers, which parse annotation values as cloud-provider-azure does. */
#ifndef LBDRIFT_AZURE_EXPECTED_SYNTAX_H
#define LBDRIFT_AZURE_EXPECTED_SYNTAX_H

#include "lbdrift/annotation.h"

extern const struct syntax azure_exactly_true, azure_bool, azure_trimmed_bool;
extern const struct syntax azure_idle_minutes, azure_probe_seconds, azure_probe_count,
    azure_pls_address_count;
extern const struct syntax azure_name, azure_trimmed_name, azure_path, azure_probe_port,
    azure_probe_protocol, azure_prefix_id;
extern const struct syntax azure_ipv4, azure_ipv6;
/* For these, `meant` is a comma-separated list. */
extern const struct syntax azure_addresses, azure_ranges, azure_names, azure_optional_names,
    azure_tags;
/* For these, `meant` is a space-separated list. */
extern const struct syntax azure_words, azure_ipv4_words;

/* Parses "k=v,k=v" as the controller does. If a key is repeated, the later value wins. */
struct pairs azure_tags_parse(struct arena *arena, const char *text);
/* Sets a tag, whatever the case of its key. */
void azure_tags_set(struct arena *arena, struct pairs *tags, const char *key, const char *value);

/* The CIDR that `text` evidently means, or NULL. The controller accepts it only if `*exact`. */
const char *azure_range_meant(struct arena *arena, const char *text, bool *exact);

#endif
