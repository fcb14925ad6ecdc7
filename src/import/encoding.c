#include "import/encoding.h"

#include <errno.h>
#include <string.h>
#include <utf8proc.h>

#include "base/string.h"

#define REPLACEMENT_CHARACTER 0xfffd

static int32_t unit_at(const struct nml_text *text, size_t offset, bool big_endian)
{
    const unsigned char *bytes = (const unsigned char *)text->data + offset;

    return big_endian ? bytes[0] << 8 | bytes[1] : bytes[1] << 8 | bytes[0];
}

static int convert_utf16(struct nml_text *text, bool big_endian)
{
    struct nml_text utf8 = {0};

    for (size_t offset = 0; offset + 1 < text->length; offset += 2) {
        int32_t code = unit_at(text, offset, big_endian);
        const int32_t next = offset + 3 < text->length ? unit_at(text, offset + 2, big_endian) : 0;
        utf8proc_uint8_t bytes[4];

        if ((code & 0xfc00) == 0xd800 && (next & 0xfc00) == 0xdc00) {
            code = 0x10000 + ((code & 0x3ff) << 10) + (next & 0x3ff);
            offset += 2;
        } else if (!utf8proc_codepoint_valid(code)) {
            code = REPLACEMENT_CHARACTER;
        }
        nml_text_add(&utf8, (const char *)bytes, (size_t)utf8proc_encode_char(code, bytes));
    }
    nml_text_release(text);
    *text = utf8;
    return utf8.failed ? -ENOMEM : 0;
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
    if (text->length >= 2) {
        const int32_t first = unit_at(text, 0, true);
        /* Without a mark, an ASCII character beside a zero byte gives it away. */
        const bool big_endian = first == 0xfeff || (first > 0 && first < 0x80);
        const bool little_endian = first == 0xfffe || (first > 0 && (first & 0x80ff) == 0);

        if ((big_endian || little_endian) && convert_utf16(text, big_endian) < 0) {
            return -ENOMEM;
        }
    }
    if (text->data) {
        drop_marks(text);
    }
    return 0;
}
