#include "kube/pem.h"

#include <openssl/err.h>
#include <openssl/pem.h>

#include "lbdrift/file.h"
#include "lbdrift/memory.h"

enum { MOST_PEM_BYTES = 4 << 20 };

bool pem_is_given(struct pem_source source)
{
    return source.file || source.text;
}

/* Without this, OpenSSL would prompt for a passphrase at the terminal. */
static int no_passphrase(char *buffer, int size, int writing, void *user)
{
    (void)buffer, (void)size, (void)writing, (void)user;
    return -1;
}

static BIO *open_text(const char *text)
{
    BIO *input = BIO_new_mem_buf(text, -1);

    if (!input)
        memory_exhausted();
    return input;
}

static X509 *parse_certificate(const char *text)
{
    BIO *input = open_text(text);
    X509 *certificate = PEM_read_bio_X509(input, NULL, no_passphrase, NULL);

    BIO_free(input);
    return certificate;
}

static const char *load(struct arena *arena, struct pem_source source, const char *field,
                        struct error *err)
{
    const char *text =
        source.file ? file_read_text(arena, source.file, MOST_PEM_BYTES, err) : source.text;

    if (!text)
        error_wrap(err, "%s", field);
    return text;
}

static const char *refuse(struct pem_source source, const char *field, const char *problem,
                          struct error *err)
{
    ERR_clear_error();
    if (source.file)
        error_set(err, ERROR_INVALID, "%s: %s: %s", field, source.file, problem);
    else
        error_set(err, ERROR_INVALID, "%s-data: %s", field, problem);
    return NULL;
}

const char *pem_read_certificate(struct arena *arena, struct pem_source source, const char *field,
                                 struct error *err)
{
    const char *text = load(arena, source, field, err);

    if (!text)
        return NULL;
    X509 *certificate = parse_certificate(text);
    if (!certificate)
        return refuse(source, field, "expected a PEM certificate", err);
    X509_free(certificate);
    return text;
}

const char *pem_read_key(struct arena *arena, struct pem_source source, const char *field,
                         const char *certificate_pem, struct error *err)
{
    const char *text = load(arena, source, field, err);

    if (!text)
        return NULL;
    BIO *input = open_text(text);
    EVP_PKEY *key = PEM_read_bio_PrivateKey(input, NULL, no_passphrase, NULL);
    BIO_free(input);
    if (!key)
        return refuse(source, field, "expected a PEM private key with no passphrase", err);

    X509 *certificate = parse_certificate(certificate_pem);
    bool belongs = certificate && X509_check_private_key(certificate, key) == 1;
    X509_free(certificate);
    EVP_PKEY_free(key);
    return belongs ? text : refuse(source, field, "not the key of the client certificate", err);
}
