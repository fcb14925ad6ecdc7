#include "discover/xml.h"

#include <string.h>

static const char root_tag[] = "<topology";

static int copy_without_comments(const char *xml, struct nml_text *out, struct nml_error *error)
{
    for (const char *comment; (comment = strstr(xml, "<!--"));) {
        const char *end = strstr(comment, "-->");

        if (!end) {
            return NML_FAIL(error, -EINVAL, "an XML comment never ends; was the file cut short?");
        }
        nml_text_add(out, xml, (size_t)(comment - xml));
        xml = end + strlen("-->");
    }
    nml_text_puts(out, xml);
    return out->failed ? -ENOMEM : 0;
}

/* Version 1 has no attribute. */
static int read_version(const char *root)
{
    static const char attribute[] = " version=\"";
    const char *cursor = root + strlen(root_tag);
    int64_t version = 1;

    if (nml_string_starts_with(cursor, attribute)) {
        cursor += strlen(attribute);
        nml_string_take_number(&cursor, &version);
    }
    return (int)NML_MIN(version, INT_MAX);
}

int nml_xml_prepare(const char *xml, struct nml_text *plain, int *version, struct nml_error *error)
{
    struct nml_text bare = {0};
    int rc = copy_without_comments(xml, &bare, error);
    const char *root = strstr(nml_text_string(&bare), root_tag);

    if (rc == 0 && !root) {
        rc = NML_FAIL(error, -EINVAL,
                      "this XML has no <topology>; write one with hwloc's lstopo FILE.xml");
    } else if (rc == 0 && !strstr(root, "</topology>")) {
        rc = NML_FAIL(error, -EINVAL, "the XML has no </topology>; was the file cut short?");
    } else if (rc == 0) {
        *version = read_version(root);
        nml_text_printf(plain, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n%s", root);
        rc = plain->failed ? -ENOMEM : 0;
    }
    nml_text_release(&bare);
    return rc;
}
