/* Escapes untrusted text for terminals, shells and URLs, and decodes base64. */
#include <ctype.h>
#include <openssl/evp.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "lbdrift/text.h"

enum { LONGEST_QUOTE = 120, LONGEST_ESCAPE = 8 };

/* The length of the UTF-8 sequence at `at`, or 0 if it is not a valid one. */
static size_t decode_utf8(const unsigned char *at, uint32_t *code)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    size_t length = *at < 0x80 ? 1 : *at < 0xc2 ? 0 : *at < 0xe0 ? 2 : *at < 0xf0 ? 3 : 4;
    if (length == 0 || *at > 0xf4)
        return 0;
    *code = length == 1 ? *at : *at & (0xffU >> (length + 1));
    for (size_t i = 1; i < length; i++) {
        if ((at[i] & 0xc0) != 0x80)
            return 0;
        *code = *code << 6 | (at[i] & 0x3fU);
    }
    bool surrogate = *code >= 0xd800 && *code <= 0xdfff;
    return *code < smallest[length] || *code > 0x10ffff || surrogate ? 0 : length;
}

/* Matches the C1 controls, and characters that are invisible, break a line or change the direction
 * of text. */
static bool is_deceptive(uint32_t code)
{
    return (code >= 0x80 && code <= 0xa0) || code == 0x61c || (code >= 0x200b && code <= 0x200f) ||
           (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069) ||
           code == 0xfeff;
}

/* Writes how the character at `at` is shown, and returns how many bytes of `at` that was. */
static size_t show_character(const unsigned char *at, char shown[LONGEST_ESCAPE])
{
    uint32_t code = 0;
    size_t length = decode_utf8(at, &code);
    if (*at == '\n' || *at == '\r' || *at == '\t')
        snprintf(shown, LONGEST_ESCAPE, "\\%c", *at == '\n' ? 'n' : *at == '\r' ? 'r' : 't');
    else if (length == 0 || code < 0x20 || code == 0x7f)
        snprintf(shown, LONGEST_ESCAPE, "\\x%02x", *at);
    else if (is_deceptive(code))
        snprintf(shown, LONGEST_ESCAPE, "\\u%04x", code & 0xffff);
    else
        ((char *)memcpy(shown, at, length))[length] = '\0';
    return length ? length : 1;
}

char *text_printable(struct arena *arena, const char *text, size_t most)
{
    struct buffer out = {0};
    size_t cut = 0; /* the last boundary that leaves room for the dots */
    for (const unsigned char *at = (const unsigned char *)text; at && *at;) {
        char shown[LONGEST_ESCAPE];
        at += show_character(at, shown);
        buffer_add(&out, shown);
        if (out.length + 3 <= most)
            cut = out.length;
        if (out.length > most) {
            out.length = cut;
            buffer_append(&out, "...", most < 3 ? most : 3);
            break;
        }
    }
    return buffer_finish(&out, arena);
}

char *text_quote(struct arena *arena, const char *text)
{
    return arena_printf(arena, "\"%s\"", text_printable(arena, text, LONGEST_QUOTE));
}

static bool is_plain(char letter, const char *punctuation)
{
    return isalnum((unsigned char)letter) || strchr(punctuation, letter);
}

char *text_shell_word(struct arena *arena, const char *text)
{
    const char *word = text_printable(arena, text, SIZE_MAX), *at = word;
    while (*at && is_plain(*at, "-_./:=,@+"))
        at++;
    if (*word && !*at)
        return arena_strdup(arena, word);
    struct buffer out = {0};
    buffer_add(&out, "'");
    for (at = word; *at; at++) {
        if (*at == '\'')
            buffer_add(&out, "'\\''");
        else
            buffer_append(&out, at, 1);
    }
    buffer_add(&out, "'");
    return buffer_finish(&out, arena);
}

char *text_url_encode(struct arena *arena, const char *text)
{
    static const char digits[] = "0123456789ABCDEF";
    struct buffer out = {0};
    for (const char *at = text; at && *at; at++) {
        unsigned char byte = (unsigned char)*at;
        if (is_plain(*at, "-._~"))
            buffer_append(&out, at, 1);
        else
            buffer_append(&out, (char[]){'%', digits[byte >> 4], digits[byte & 15]}, 3);
    }
    return buffer_finish(&out, arena);
}

char *text_base64_decode(struct arena *arena, const char *text, size_t *length)
{
    char *decoded = arena_alloc(arena, strlen(text) / 4 * 3 + 4);
    unsigned char group[4];
    size_t filled = 0, size = 0, padding = 0;
    for (const char *at = text; *at; at++) {
        if (isspace((unsigned char)*at))
            continue;
        bool pads = *at == '=';
        if (pads ? filled < 2 : padding || !is_plain(*at, "+/"))
            return NULL;
        padding += pads;
        group[filled++] = (unsigned char)*at;
        if (filled == sizeof group) {
            if (EVP_DecodeBlock((unsigned char *)decoded + size, group, sizeof group) != 3)
                return NULL;
            size += 3;
            filled = 0;
        }
    }
    if (filled)
        return NULL;
    decoded[size - padding] = '\0';
    if (length)
        *length = size - padding;
    return decoded;
}
