#include <string.h>

#include "lbdrift/memory.h"
#include "options/flags.h"
#include "report/page.h"

enum { HELP_COLUMN = 30, WIDTH_OFF_A_TERMINAL = 80, GREATEST_WIDTH = 110 };

static const char *const group_titles[] = {
    [GROUP_SCOPE] = "What to look at",
    [GROUP_INTENT] = "What to expect",
    [GROUP_CLUSTER] = "Cluster and cloud",
    [GROUP_TIMING] = "Timing",
    [GROUP_RUN] = "Serving",
    [GROUP_OUTPUT] = "Output",
};

static struct page help_page(FILE *out)
{
    struct page page = page_open(out);
    if (page.width == 0)
        page.width = WIDTH_OFF_A_TERMINAL;
    if (page.width > GREATEST_WIDTH)
        page.width = GREATEST_WIDTH;
    return page;
}

static void print_entry(struct page *page, const char *term, const char *text)
{
    page_put(page, STYLE_PLAIN, term);
    if (strlen(term) + 2 > HELP_COLUMN)
        page_end_line(page);
    page_wrap(page, HELP_COLUMN, text);
}

/* When the help covers several commands, the text also says which of them have the flag, and each
 * one's default. */
static const char *flag_text(struct arena *arena, const struct flag *flag, unsigned commands)
{
    struct strings notes = {0}, command_names = {0};
    for (int command = 0; command < COMMAND_COUNT; command++)
        if (flag->commands & COMMAND_BIT(command))
            strings_add(arena, &command_names, command_manuals[command].name);
    unsigned run = COMMAND_BIT(COMMAND_RUN);
    bool several = commands & (commands - 1);
    if (several && command_names.count <= 2)
        strings_add(arena, &notes, list_in_words(arena, command_names, "and"));

    const char *default_value = flag_default(flag, commands == run ? COMMAND_RUN : COMMAND_CHECK);
    if (default_value)
        strings_add(arena, &notes, arena_printf(arena, "default %s", default_value));
    if (several && flag->run_default)
        strings_add(arena, &notes, arena_printf(arena, "for run %s", flag->run_default));

    int length = (int)strlen(flag->help) - text_ends(flag->help, ".");
    if (notes.count == 0)
        return arena_printf(arena, "%.*s", length, flag->help);
    return arena_printf(arena, "%.*s (%s)", length, flag->help, strings_join(arena, notes, "; "));
}

static void print_flag(struct page *page, const struct flag *flag, unsigned commands)
{
    const char *letter = flag->letter ? arena_printf(page->arena, "-%c,", flag->letter) : "";
    const char *value = flag->value_name ? flag->value_name : "";
    print_entry(
        page,
        arena_printf(page->arena, "  %3s --%s%s%s", letter, flag->name, *value ? " " : "", value),
        flag_text(page->arena, flag, commands));
}

static void print_flags(struct page *page, struct flags flags, unsigned commands)
{
    for (size_t group = 0; group < COUNT_OF(group_titles); group++) {
        bool titled = false;
        for (unsigned i = 0; i < flags.count; i++) {
            const struct flag *flag = &flags.items[i];
            if (flag->group != group || !(flag->commands & commands))
                continue;
            if (!titled)
                page_heading(page, group_titles[group]);
            titled = true;
            print_flag(page, flag, commands);
        }
    }
}

static void print_exit_codes(struct page *page)
{
    static const char *const meanings[] = {
        "There are no findings, or none as severe as --fail-on",
        "There are findings, or cloud resources that no Service owns",
        "There was an error, or something could not be read",
    };
    page_heading(page, "Exit codes");
    for (size_t code = 0; code < COUNT_OF(meanings); code++)
        page_wrap(page, 2, arena_printf(page->arena, "%zu: %s", code, meanings[code]));
}

void help_print_overview(FILE *out, struct flags flags)
{
    struct page page = help_page(out);
    page_wrap(&page, 0,
              "lbdrift finds cloud load balancers that differ from what their Kubernetes Services "
              "ask for, and says why and how to fix them. It never writes to the cloud.");
    page_heading(&page, "Usage");
    for (int command = 0; command < COMMAND_COUNT; command++) {
        const struct command_manual *manual = &command_manuals[command];
        print_entry(&page,
                    arena_printf(page.arena, "  lbdrift %s%s", manual->name, manual->arguments),
                    manual->summary);
    }
    print_entry(&page, "  lbdrift help COMMAND", "Show a command's flags, with examples");
    print_flags(&page, flags, ~0U);
    print_exit_codes(&page);
    page_close(&page);
}

void help_print_command(FILE *out, struct flags flags, enum command command)
{
    const struct command_manual *manual = &command_manuals[command];
    struct page page = help_page(out);
    page_wrap(&page, 0, manual->description);
    page_heading(&page, "Usage");
    fprintf(out, "  lbdrift %s%s [flags]\n", manual->name, manual->arguments);
    page_heading(&page, "Examples");
    fputs(manual->examples, out);
    print_flags(&page, flags, COMMAND_BIT(command));
    if (command != COMMAND_RUN)
        print_exit_codes(&page);
    page_close(&page);
}
