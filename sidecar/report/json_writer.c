#include "report/json_writer.h"

#include <stdint.h>
#include <string.h>

#include "drift/advice.h"

enum { INDENT = 2 };

static void begin_value(struct json_writer *writer, const char *key)
{
    if (writer->depth > 0)
        fprintf(writer->out, "%s\n%*s", writer->after_value ? "," : "", writer->depth * INDENT, "");
    if (key)
        fprintf(writer->out, "\"%s\": ", key);
    writer->after_value = true;
}

void json_write_open(struct json_writer *writer, const char *key, char bracket)
{
    begin_value(writer, key);
    fputc(bracket, writer->out);
    writer->depth++;
    writer->after_value = false;
}

void json_write_close(struct json_writer *writer, char bracket)
{
    writer->depth--;
    if (writer->after_value)
        fprintf(writer->out, "\n%*s", writer->depth * INDENT, "");
    fputc(bracket, writer->out);
    writer->after_value = true;
    if (writer->depth == 0)
        fputc('\n', writer->out);
}

static void write_string(FILE *out, const char *text)
{
    struct arena *arena = arena_new();
    fputc('"', out);
    for (const char *at = text_printable(arena, text, SIZE_MAX); *at;) {
        size_t plain = strcspn(at, "\"\\");
        fwrite(at, 1, plain, out);
        at += plain;
        if (*at)
            fprintf(out, "\\%c", *at++);
    }
    fputc('"', out);
    arena_free(arena);
}

void json_write_text(struct json_writer *writer, const char *key, const char *text)
{
    begin_value(writer, key);
    if (text)
        write_string(writer->out, text);
    else
        fputs("null", writer->out);
}

void json_write_texts(struct json_writer *writer, const char *key, struct strings texts)
{
    json_write_open(writer, key, '[');
    for (unsigned i = 0; i < texts.count; i++)
        json_write_text(writer, NULL, texts.items[i]);
    json_write_close(writer, ']');
}

void json_write_number(struct json_writer *writer, const char *key, long value)
{
    begin_value(writer, key);
    fprintf(writer->out, "%ld", value);
}

void json_write_bool(struct json_writer *writer, const char *key, bool value)
{
    begin_value(writer, key);
    fputs(value ? "true" : "false", writer->out);
}

void json_write_advice(struct json_writer *writer, struct advice advice)
{
    struct arena *arena = arena_new();
    json_write_text(writer, "fix", advice_text(arena, advice, true));
    json_write_open(writer, "steps", '[');
    for (unsigned i = 0; i < advice.count; i++) {
        struct advice_step step = advice.items[i];
        /* A script that runs each `command` must not run an alternative's too. */
        if (step.is_alternative)
            step = (struct advice_step){
                advice_text(arena, (struct advice){&advice.items[i], 1}, true)};
        json_write_open(writer, NULL, '{');
        json_write_text(writer, "text", step.text);
        json_write_text(writer, "command", step.command);
        json_write_close(writer, '}');
    }
    json_write_close(writer, ']');
    arena_free(arena);
}

void json_write_finding(struct json_writer *writer, const struct finding *finding)
{
    json_write_text(writer, "check", check_id(finding->check));
    json_write_text(writer, "severity", severity_name(finding->severity));
    json_write_text(writer, "expected", finding->expected);
    json_write_text(writer, "actual", finding->actual);
    json_write_text(writer, "source", finding->source ? finding->source : "");
    json_write_text(writer, "cause", finding->cause ? finding->cause : "");
    json_write_advice(writer, finding->advice);
}

void json_write_accepted(struct json_writer *writer, const struct accepted *accepted)
{
    if (accepted->finding)
        json_write_finding(writer, accepted->finding);
    else
        json_write_text(writer, "check", accepted->check);
    json_write_text(writer, "reason", accepted_reason_name(accepted->reason));
}
