#include "azure/auth/certificate.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/pkcs12.h>
#include <openssl/provider.h>
#include <openssl/rand.h>
#include <openssl/rsa.h>
#include <string.h>

#include "lbdrift/clock.h"
#include "lbdrift/file.h"
#include "lbdrift/json.h"
#include "lbdrift/memory.h"

enum { MOST_FILE_BYTES = 1 << 20, ASSERTION_SECONDS = 10 * 60 };

struct signer {
    EVP_PKEY *key;
    X509 *certificate;
};

static void read_pem(const char *bytes, size_t length, const char *password, struct signer *signer)
{
    BIO *input = BIO_new_mem_buf(bytes, (int)length);
    if (!input)
        memory_exhausted();
    /* With no password at all, OpenSSL would prompt for one. */
    signer->key = PEM_read_bio_PrivateKey(input, NULL, NULL, (char *)password);
    BIO_reset(input);
    /* A chain may come in any order. */
    while (signer->key && (signer->certificate = PEM_read_bio_X509(input, NULL, NULL, NULL)) &&
           X509_check_private_key(signer->certificate, signer->key) != 1)
        X509_free(signer->certificate);
    BIO_free(input);
}

static void read_pkcs12(const char *bytes, size_t length, const char *password,
                        struct signer *signer)
{
    const unsigned char *cursor = (const unsigned char *)bytes;
    PKCS12 *archive = d2i_PKCS12(NULL, &cursor, (long)length);
    if (archive && !PKCS12_parse(archive, password, &signer->key, &signer->certificate, NULL)) {
        /* Older tools encrypt with RC2. */
        OSSL_PROVIDER *legacy = OSSL_PROVIDER_try_load(NULL, "legacy", 1);
        if (legacy) {
            PKCS12_parse(archive, password, &signer->key, &signer->certificate, NULL);
            OSSL_PROVIDER_unload(legacy);
        }
    }
    PKCS12_free(archive);
}

static bool load(struct arena *arena, const struct azure_login *login, struct signer *signer,
                 struct error *err)
{
    size_t length;
    const char *path = login->certificate_path;
    const char *bytes = file_read(arena, path, MOST_FILE_BYTES, &length, err);
    if (!bytes)
        return false;
    bool pem = text_has(bytes, "-----BEGIN ");
    (pem ? read_pem : read_pkcs12)(bytes, length, login->certificate_password, signer);

    if (!signer->key)
        return error_set(err, ERROR_INVALID,
                         "%s: no private key in PEM or PKCS#12 form, or the password is wrong",
                         path);
    if (!signer->certificate)
        return error_set(err, ERROR_INVALID, "%s: no certificate that matches the key", path);
    return EVP_PKEY_is_a(signer->key, "RSA") ||
           error_set(err, ERROR_INVALID, "%s: Entra ID takes only RSA keys", path);
}

static const char *base64url(struct arena *arena, const void *bytes, size_t length)
{
    char *text = arena_alloc(arena, length / 3 * 4 + 5);
    EVP_EncodeBlock((unsigned char *)text, bytes, (int)length);
    text[strcspn(text, "=")] = '\0';
    for (char *c = text; (c = strpbrk(c, "+/")); c++)
        *c = *c == '+' ? '-' : '_';
    return text;
}

static const char *encode_part(struct arena *arena, cJSON *json)
{
    const char *text = json_print(arena, json);
    cJSON_Delete(json);
    return base64url(arena, text, strlen(text));
}

static const char *header_and_claims(struct arena *arena, const struct signer *signer,
                                     const char *client_id, const char *token_url)
{
    unsigned char thumbprint[EVP_MAX_MD_SIZE], nonce[16];
    unsigned thumbprint_length;
    if (!X509_digest(signer->certificate, EVP_sha256(), thumbprint, &thumbprint_length) ||
        RAND_bytes(nonce, sizeof nonce) != 1)
        return NULL;

    cJSON *header = cJSON_CreateObject(), *claims = cJSON_CreateObject();
    long now = (long)clock_wall();
    cJSON_AddStringToObject(header, "alg", "PS256");
    cJSON_AddStringToObject(header, "typ", "JWT");
    cJSON_AddStringToObject(header, "x5t#S256", base64url(arena, thumbprint, thumbprint_length));
    cJSON_AddStringToObject(claims, "aud", token_url);
    cJSON_AddStringToObject(claims, "iss", client_id);
    cJSON_AddStringToObject(claims, "sub", client_id);
    cJSON_AddStringToObject(claims, "jti", base64url(arena, nonce, sizeof nonce));
    cJSON_AddNumberToObject(claims, "nbf", (double)now);
    cJSON_AddNumberToObject(claims, "exp", (double)(now + ASSERTION_SECONDS));
    return arena_printf(arena, "%s.%s", encode_part(arena, header), encode_part(arena, claims));
}

static const char *sign(struct arena *arena, EVP_PKEY *key, const char *message)
{
    size_t length = (size_t)EVP_PKEY_get_size(key);
    unsigned char *signature = arena_alloc(arena, length);
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    EVP_PKEY_CTX *options;
    bool made = context && EVP_DigestSignInit(context, &options, EVP_sha256(), NULL, key) == 1 &&
                EVP_PKEY_CTX_set_rsa_padding(options, RSA_PKCS1_PSS_PADDING) > 0 &&
                EVP_PKEY_CTX_set_rsa_pss_saltlen(options, RSA_PSS_SALTLEN_DIGEST) > 0 &&
                EVP_DigestSign(context, signature, &length, (const unsigned char *)message,
                               strlen(message)) == 1;
    EVP_MD_CTX_free(context);
    return made ? arena_printf(arena, "%s.%s", message, base64url(arena, signature, length)) : NULL;
}

const char *azure_certificate_assertion(struct arena *arena, const struct azure_login *login,
                                        const char *token_url, struct error *err)
{
    struct signer signer = {0};
    const char *assertion = NULL;
    if (load(arena, login, &signer, err)) {
        const char *message = header_and_claims(arena, &signer, login->client_id, token_url);
        if (!message || !(assertion = sign(arena, signer.key, message)))
            error_set(err, ERROR_INVALID, "%s: cannot sign with its key", login->certificate_path);
    }
    EVP_PKEY_free(signer.key);
    X509_free(signer.certificate);
    /* libcurl reads the same OpenSSL error queue, so leave nothing in it. */
    ERR_clear_error();
    return assertion;
}
