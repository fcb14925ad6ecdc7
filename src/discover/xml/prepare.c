#include "discover/xml/xml.h"

#include <string.h>

/* hwloc parses by recursion, so deeper nesting could overflow its stack. */
#define MOST_DEPTH 128

static const char root_tag[] = "<topology";

static size_t count_newlines(const char *from, const char *to)
{
    size_t count = 0;

    for (; from < to; from++) {
        count += *from == '\n';
    }
    return count;
}

static int copy_without_comments(const char *xml, struct nml_text *out, struct nml_error *error)
{
    for (const char *comment; (comment = strstr(xml, "<!--"));) {
        const char *end = strstr(comment, "-->");

        if (!end) {
            return NML_FAIL(
                error, -EINVAL,
                "an XML comment has no end, so the file was probably cut short; copy it again");
        }
        nml_text_add(out, xml, (size_t)(comment - xml));
        /* Its newlines stay, so that line numbers in messages are the file's own. */
        nml_text_repeat(out, "\n", count_newlines(comment, end));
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

static bool tag_has(const char *tag, const char *text)
{
    return memmem(tag, strcspn(tag + 1, "<>") + 1, text, strlen(text)) != NULL;
}

/* hwloc does not check for these, and crashes on an object that lacks one. */
static const char *missing_attribute(const char *tag)
{
    static const struct {
        const char *given;
        const char *needed;
    } pairs[] = {
        {" cpuset=\"", "complete_cpuset"},   {" complete_cpuset=\"", "cpuset"},
        {" nodeset=\"", "complete_nodeset"}, {" complete_nodeset=\"", "nodeset"},
        {" nodeset=\"", "cpuset"},           {" type=\"NUMANode\"", "os_index"},
        {" type=\"NUMANode\"", "cpuset"},    {" type=\"PU\"", "os_index"},
        {" type=\"PU\"", "cpuset"},
    };

    for (size_t i = 0; i < NML_COUNT(pairs); i++) {
        if (tag_has(tag, pairs[i].given) &&
            !tag_has(tag, nml_phrase_of(" %s=\"", pairs[i].needed).text)) {
            return pairs[i].needed;
        }
    }
    return NULL;
}

static int check_objects(const char *xml, struct nml_error *error)
{
    int depth = 0;

    for (const char *tag = strchr(xml, '<'); tag; tag = strchr(tag + 1, '<')) {
        const bool opens = nml_string_starts_with(tag, "<object");
        const char *missing = opens ? missing_attribute(tag) : NULL;

        depth += opens && tag[strcspn(tag + 1, "<>")] != '/';
        depth -= nml_string_starts_with(tag, "</object");
        if (missing) {
            return NML_FAIL(error, -EINVAL,
                            "the object on line %zu has no %s attribute; export the XML again with "
                            "lstopo FILE.xml",
                            count_newlines(xml, tag) + 1, missing);
        }
        if (depth > MOST_DEPTH) {
            return NML_FAIL(error, -EINVAL,
                            "the object on line %zu is nested more than %d levels deep; export the "
                            "XML again with lstopo FILE.xml",
                            count_newlines(xml, tag) + 1, MOST_DEPTH);
        }
    }
    return 0;
}

int nml_xml_prepare(const char *xml, struct nml_text *plain, int *version, struct nml_error *error)
{
    struct nml_text bare = {0};
    int rc = copy_without_comments(xml, &bare, error);
    const char *root = strstr(nml_text_string(&bare), root_tag);

    if (rc == 0 && !root) {
        rc = NML_FAIL(error, -EINVAL,
                      "this is not hwloc XML, since it has no <topology> element; export the "
                      "topology with lstopo FILE.xml");
    } else if (rc == 0 && !strstr(root, "</topology>")) {
        rc = NML_FAIL(
            error, -EINVAL,
            "the XML has no </topology>, so the file was probably cut short; copy it again");
    } else if (rc == 0) {
        *version = read_version(root);
        nml_text_printf(plain, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n%s", root);
        rc = plain->failed ? -ENOMEM : check_objects(bare.data, error);
    }
    nml_text_release(&bare);
    return rc;
}
