/* Debian's libcurl brings some thirty libraries (GnuTLS, Kerberos, LDAP, SSH) that run at start-up
 * and never again, and the kernel maps sixteen pages for each one that is touched. */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "lbdrift/memory.h"
#include "lbdrift/text.h"

struct mapping {
    void *start, *end;
    bool is_library_code;
};

/* A heading is "START-END PERMISSIONS OFFSET DEVICE INODE PATH". */
static bool parse_heading(const char *line, struct mapping *mapping)
{
    char permissions[5] = "";
    struct mapping parsed = {0};
    if (sscanf(line, "%p-%p %4s", &parsed.start, &parsed.end, permissions) != 3)
        return false;
    parsed.is_library_code =
        (text_is(permissions, "r--p") || text_is(permissions, "r-xp")) && text_has(line, ".so");
    *mapping = parsed;
    return true;
}

static bool is_zero(const char *line)
{
    return text_starts(line + strcspn(line, "0123456789"), "0 kB");
}

void memory_release_startup_pages(void)
{
    FILE *mappings = fopen("/proc/self/smaps", "re");
    if (!mappings)
        return;
    struct mapping mapping = {0};
    for (char line[512]; fgets(line, sizeof line, mappings);) {
        if (parse_heading(line, &mapping))
            continue;
        /* A page that was written to, by the loader or a debugger, would lose that for good. */
        if (text_starts(line, "Anonymous:") && !is_zero(line))
            mapping.is_library_code = false;
        if (text_starts(line, "Swap:") && is_zero(line) && mapping.is_library_code)
            madvise(mapping.start, (size_t)((char *)mapping.end - (char *)mapping.start),
                    MADV_DONTNEED);
    }
    fclose(mappings);
}
