/* Indented JSON, written as it goes. Texts are made printable, so the result is valid UTF-8, and
 * safe on a terminal even through `jq -r`. */
#ifndef LBDRIFT_REPORT_JSON_WRITER_H
#define LBDRIFT_REPORT_JSON_WRITER_H

#include <stdio.h>

#include "lbdrift/finding.h"
#include "lbdrift/text.h"

/* Set `out`, and leave the rest zero. */
struct json_writer {
    FILE *out;
    int depth;
    bool after_value;
};

/* `key` is NULL for the outermost value and in an array. A bracket is '{' or '[', or its partner.
 */
void json_write_open(struct json_writer *writer, const char *key, char bracket);
void json_write_close(struct json_writer *writer, char bracket);
/* NULL gives null. */
void json_write_text(struct json_writer *writer, const char *key, const char *text);
void json_write_texts(struct json_writer *writer, const char *key, struct strings texts);
void json_write_number(struct json_writer *writer, const char *key, long value);
void json_write_bool(struct json_writer *writer, const char *key, bool value);
/* These write members into an object that is open. The first writes `fix` and `steps`. */
void json_write_advice(struct json_writer *writer, struct advice advice);
void json_write_finding(struct json_writer *writer, const struct finding *finding);
void json_write_accepted(struct json_writer *writer, const struct accepted *accepted);

#endif
