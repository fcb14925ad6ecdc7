#include "base/language.h"

#include <string.h>

#include "base/assets.h"

/* The start of a .mo file. msgfmt writes it in the order of the machine that it runs on. */
struct header {
    uint32_t magic;
    uint32_t revision;
    uint32_t count;
    uint32_t originals_offset;
    uint32_t translations_offset;
};

#define MAGIC 0x950412deU

static enum nml_language in_use = NML_ENGLISH;

void nml_language_set(enum nml_language language)
{
    in_use = language;
}

enum nml_language nml_language_in_use(void)
{
    return in_use;
}

/* A table has a length and an offset for each string. */
static const char *string_at(uint32_t table_offset, size_t index)
{
    uint32_t entry[2];

    memcpy(entry, nml_asset_zh_cn_mo + table_offset + index * sizeof(entry), sizeof(entry));
    return nml_asset_zh_cn_mo + entry[1];
}

const char *nml_translate(const char *text)
{
    struct header header;

    /* The empty string stands for the catalogue's own description. */
    if (in_use == NML_ENGLISH || !text || !*text) {
        return text;
    }
    memcpy(&header, nml_asset_zh_cn_mo, sizeof(header));
    for (size_t low = 0, high = header.magic == MAGIC ? header.count : 0; low < high;) {
        const size_t middle = (low + high) / 2;
        const int order = strcmp(text, string_at(header.originals_offset, middle));

        if (order == 0) {
            return string_at(header.translations_offset, middle);
        }
        low = order > 0 ? middle + 1 : low;
        high = order < 0 ? middle : high;
    }
    return text;
}

/* A plural entry is listed under its singular, and Chinese has one form for every count. */
const char *nml_translate_plural(const char *one, const char *many, int64_t count)
{
    const char *translation = nml_translate(one);

    return translation != one || count == 1 ? translation : many;
}
