#include "import/text/encoding.h"

#include <iconv.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/string.h"

/*
 * iconv's name for the text's byte order, or NULL if it is not UTF-16: it begins with a byte-order
 * mark, or with an ASCII character and a zero byte. glibc has UCS-2 built in, while UTF-16 is a
 * module that a static binary cannot count on.
 */
static const char *utf16_name(const struct nml_text *text)
{
    const unsigned char *bytes = (const unsigned char *)text->data;
    const int first = text->length >= 2 ? bytes[0] << 8 | bytes[1] : 0;

    if (first == 0xfeff || (first > 0 && first < 0x80)) {
        return "UCS-2BE";
    }
    return first == 0xfffe || (first > 0 && (first & 0x80ff) == 0) ? "UCS-2LE" : NULL;
}

static int convert(iconv_t converter, struct nml_text *text)
{
    /* Two bytes become at most three. */
    const size_t capacity = text->length / 2 * 3 + 1;
    char *utf8 = malloc(capacity);
    char *in = text->data;
    char *out = utf8;
    size_t in_left = text->length;
    size_t out_left = capacity - 1;

    if (!utf8) {
        return -ENOMEM;
    }
    /* UCS-2 has no surrogates, so iconv stops at each half of an emoji. */
    while (iconv(converter, &in, &in_left, &out, &out_left) == (size_t)-1 && in_left >= 2) {
        in += 2;
        in_left -= 2;
    }
    *out = '\0';
    nml_text_release(text);
    *text = (struct nml_text){.data = utf8, .length = (size_t)(out - utf8), .capacity = capacity};
    return 0;
}

static void drop_marks(struct nml_text *text)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    const size_t start =
        nml_string_starts_with(text->data, byte_order_mark) ? strlen(byte_order_mark) : 0;
    size_t length = 0;

    if (start == 0 && !memchr(text->data, '\r', text->length)) {
        return;
    }
    for (size_t i = start; i < text->length; i++) {
        if (text->data[i] != '\r') {
            text->data[length++] = text->data[i];
        } else if (text->data[i + 1] != '\n') {
            text->data[length++] = '\n';
        }
    }
    text->data[length] = '\0';
    text->length = length;
}

int nml_decode_text(struct nml_text *text)
{
    const char *name = utf16_name(text);
    int rc = 0;

    if (name) {
        iconv_t converter = iconv_open("UTF-8", name);

        if ((intptr_t)converter == -1) {
            return nml_errno();
        }
        rc = convert(converter, text);
        iconv_close(converter);
    }
    if (rc == 0 && text->data) {
        drop_marks(text);
    }
    return rc;
}
