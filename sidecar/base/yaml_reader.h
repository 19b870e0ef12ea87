/* The parts behind lbdrift/yaml.h. */
#ifndef LBDRIFT_BASE_YAML_READER_H
#define LBDRIFT_BASE_YAML_READER_H

#include "lbdrift/yaml.h"

enum {
    YAML_MOST_DEPTH = 256,
    /* What aliases may add to a text. Each byte of the text allows one more of both. */
    YAML_MOST_COPIED_NODES = 100000,
    YAML_MOST_COPIED_BYTES = 8 << 20,
};

/* A stretch of the text, and the line on which it starts. */
struct yaml_span {
    const char *start, *end;
    int line;
};

struct yaml_reader {
    const char *name;
    struct error *err;
    size_t nodes_left, bytes_left; /* for aliases */
    /* Owns `document`, also when it fails. */
    bool (*take)(struct yaml_reader *reader, cJSON *document);
    void *user;
    bool refused; /* `take` has failed, so the error is not the text's */
};

/* Both always return false. */
bool yaml_fail(struct yaml_reader *reader, enum error_kind kind, int line, const char *problem);
bool yaml_fail_depth(struct yaml_reader *reader, int line);
/* The line of a place in `span`. */
int yaml_line_at(struct yaml_span span, const char *place);
/* Leaves only the last member of each name. The others move to the array `dropped`. */
void yaml_keep_last_keys(cJSON *object, cJSON *dropped);

/* Hands each of the span's documents to `take`. */
bool yaml_read_events(struct yaml_reader *reader, struct yaml_span span);
/* The JSON object or array with which `span` starts; moves the start past it. */
cJSON *yaml_read_json(struct yaml_reader *reader, struct yaml_span *span);

/* An unquoted scalar as null, a boolean or a number; NULL if it is just text. */
cJSON *yaml_resolve_scalar(const char *text);

#endif
