#include "net/trust.h"

#include <curl/curl.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "lbdrift/file.h"
#include "lbdrift/text.h"

enum { MOST_BUNDLE_BYTES = 16 << 20 };

struct trust {
    struct arena *arena;
    struct pairs merged; /* by the extra file's path */
};

struct trust *trust_new(void)
{
    struct arena *arena = arena_new();
    struct trust *trust = ARENA_NEW(arena, struct trust);
    trust->arena = arena;
    return trust;
}

void trust_free(struct trust *trust)
{
    arena_free(trust->arena);
}

const char *trust_system_file(void)
{
    const char *named = getenv("SSL_CERT_FILE");
    if (!text_empty(named))
        return named;
    /* The static binary runs on other systems than the one whose path libcurl was built with. */
    const char *const usual[] = {
        curl_version_info(CURLVERSION_NOW)->cainfo,
        "/etc/pki/tls/certs/ca-bundle.crt",                  /* RHEL, Amazon Linux */
        "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem", /* Fedora */
        "/etc/ssl/ca-bundle.pem",                            /* SUSE */
        "/etc/ssl/cert.pem",                                 /* Alpine, macOS */
    };
    for (size_t i = 0; i < sizeof usual / sizeof *usual; i++)
        if (usual[i] && access(usual[i], R_OK) == 0)
            return usual[i];
    return usual[0];
}

static void close_bundle(void *bundle)
{
    fclose(bundle);
}

#ifdef MFD_CLOEXEC
/* In memory, because the root file system may be read-only. */
static int new_file(struct arena *arena, const char **path)
{
    int descriptor = memfd_create("ca-bundle", MFD_CLOEXEC);
    if (descriptor >= 0)
        *path = arena_printf(arena, "/proc/self/fd/%d", descriptor);
    return descriptor;
}
#else
static void remove_file(void *path)
{
    unlink(path);
}

static int new_file(struct arena *arena, const char **path)
{
    char *name = arena_printf(arena, "%s/lbdrift-XXXXXX", text_first(getenv("TMPDIR"), "/tmp"));
    int descriptor = mkstemp(name);
    if (descriptor >= 0)
        arena_on_free(arena, remove_file, name);
    *path = name;
    return descriptor;
}
#endif

/* libcurl parses a CA file once, but parses a blob again for every connection, so the bundle must
 * be a file. */
static const char *write_bundle(struct trust *trust, const char *system, const char *extra,
                                struct error *err)
{
    const char *path = NULL;
    int descriptor = new_file(trust->arena, &path);
    FILE *bundle = descriptor < 0 ? NULL : fdopen(descriptor, "w");
    if (bundle)
        arena_on_free(trust->arena, close_bundle, bundle);
    if (!bundle || fprintf(bundle, "%s\n%s\n", system, extra) < 0 || fflush(bundle) != 0) {
        error_set(err, ERROR_INVALID, "cannot merge the CA bundles: %s", strerror(errno));
        return NULL;
    }
    return path;
}

static const char *merge(struct trust *trust, struct arena *scratch, const char *extra_file,
                         struct error *err)
{
    const char *extra = file_read_text(scratch, extra_file, MOST_BUNDLE_BYTES, err);
    if (!extra)
        return NULL;
    if (!text_has(extra, "CERTIFICATE-----")) {
        error_set(err, ERROR_INVALID, "%s holds no certificate in PEM form", extra_file);
        return NULL;
    }
    /* A missing system bundle is not an error, because the extra one may be enough. */
    struct error ignored;
    const char *system_file = trust_system_file();
    const char *system =
        system_file ? file_read_text(scratch, system_file, MOST_BUNDLE_BYTES, &ignored) : NULL;
    return write_bundle(trust, system ? system : "", extra, err);
}

const char *trust_merged_file(struct trust *trust, const char *extra_file, struct error *err)
{
    const char *path = pairs_get(trust->merged, extra_file);
    if (path)
        return path;

    struct arena *scratch = arena_new();
    path = merge(trust, scratch, extra_file, err);
    arena_free(scratch);
    if (path) {
        pairs_add(trust->arena, &trust->merged, arena_strdup(trust->arena, extra_file), path);
    } else {
        error_wrap(err, "CA bundle");
        err->kind = ERROR_INVALID;
    }
    return path;
}
