/* Prints docs/annotations.md from the providers' catalogues. */
#include <stdio.h>
#include <string.h>

#include "lbdrift/cloud.h"

static const char introduction[] =
    "# Annotations\n"
    "\n"
    "Every Service annotation that lbdrift knows, by the controller that reads it. A key that "
    "only\n"
    "another controller of the same cloud reads is reported as\n"
    "[`annotation-ignored`](checks.md#annotation-ignored), and an unknown key or a bad value as\n"
    "[`annotation-invalid`](checks.md#annotation-invalid). In a key, `*` stands for a part that\n"
    "varies, such as a port. lbdrift's own annotations are in\n"
    "[Expecting and ignoring](expect-and-ignore.md).\n"
    "\n"
    "This page is generated from the tables in `cloud/`. After changing one, run\n"
    "`cmake --build build --target annotations_doc`.\n"
    "\n";

/* Escapes what Markdown would read as markup, outside code spans. */
static void print_cell(const char *text)
{
    bool in_code = false;
    for (const char *at = text_empty(text) ? "-" : text; *at; at++) {
        in_code ^= *at == '`';
        if (*at == '|' || (!in_code && strchr("*<[\\", *at)))
            putchar('\\');
        putchar(*at);
    }
    fputs(" | ", stdout);
}

/* What all of the controller's keys start with, up to the slash; or "". */
static const char *shared_prefix(struct arena *arena, const struct controller *controller)
{
    const char *first = controller->specs[0].key;
    const char *prefix = arena_strndup(arena, first, strcspn(first, "/") + 1);
    for (size_t i = 0; i < controller->spec_count; i++)
        if (!text_starts(controller->specs[i].key, prefix))
            return "";
    return prefix;
}

static void print_row(const struct annotation_spec *spec, const char *prefix)
{
    printf("| `%s` | ", spec->key + strlen(prefix));
    print_cell(spec->doc);
    print_cell(spec->syntax->doc);
    print_cell(spec->absent);
    if (spec->check == CHECK_NONE)
        printf("not compared: %s |\n", spec->not_compared);
    else
        printf("[`%s`](checks.md#%s) |\n", check_id(spec->check), check_id(spec->check));
}

static void print_controller(struct arena *arena, const struct controller *controller)
{
    const char *prefix = shared_prefix(arena, controller);
    printf("\n## %s\n\nRead by %s.", controller->id, controller->name);
    if (*prefix)
        printf(" Each key starts with `%s`.", prefix);
    puts("\n\n| Key | Meaning | Value | Without it | Check |\n| --- | --- | --- | --- | --- |");
    for (size_t i = 0; i < controller->spec_count; i++)
        print_row(&controller->specs[i], prefix);
}

int main(void)
{
    struct arena *arena = arena_new();
    struct controllers LIST_OF(const struct controller *) all = {0};
    for (const struct provider *const *provider = providers; *provider; provider++)
        for (const struct controller *const *each = (*provider)->catalogue->controllers; *each;
             each++)
            *LIST_PUSH(arena, &all) = *each;

    fputs(introduction, stdout);
    for (unsigned i = 0; i < all.count; i++)
        printf("- [%s](#%s)\n", all.items[i]->id, all.items[i]->id);
    for (unsigned i = 0; i < all.count; i++)
        print_controller(arena, all.items[i]);
    arena_free(arena);
    return fflush(stdout) != 0;
}
