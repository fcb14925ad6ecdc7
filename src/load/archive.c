#include "load/archive.h"

#include <string.h>
#include <unistd.h>

#include "base/string.h"

#define TAR_BLOCK_BYTES 512

enum holding {
    TEXT,
    DUMP,
    TEXT_IN_TAR,
    HOLDING_COUNT,
};

static const char *const holding_names[] = {
    [TEXT] = "text",
    [DUMP] = "a sosreport or a dump",
    [TEXT_IN_TAR] = "text in a tar archive",
};

/* In the commands, F stands for the file and D for a new directory. */
static const struct format {
    const char *name;
    size_t offset;
    const char *magic;
    const char *commands[HOLDING_COUNT];
} formats[] = {
    {"gzip", 0, "\x1f\x8b", {"gzip -dc <F", "tar -xf F -C D", "tar -xOf F"}},
    {"bzip2", 4, "1AY&SY", {"bzip2 -dc <F", "tar -xf F -C D", "tar -xOf F"}},
    {"xz", 0, "\xfd\x37zXZ", {"xz -dc <F", "tar -xf F -C D", "tar -xOf F"}},
    {"zstd", 0, "\x28\xb5\x2f\xfd", {"zstd -dc <F", "tar -xf F -C D", "tar -xOf F"}},
    {"lz4", 0, "\x04\x22\x4d\x18", {"lz4 -dc <F", "tar -I lz4 -xf F -C D", "tar -I lz4 -xOf F"}},
    {"tar", 257, "ustar", {"tar -xOf F", "tar -xf F -C D"}},
    {"zip", 0, "PK\x03\x04", {"unzip -p F", "unzip -q F -d D"}},
    {"7z", 0, "7z\xbc\xaf\x27\x1c", {"7z x -so F", "7z x -bso0 -oD F"}},
};

static const struct format *format_of(const struct nml_text *content)
{
    for (const struct format *format = formats; format < formats + NML_COUNT(formats); format++) {
        const size_t length = strlen(format->magic);

        if (content->length >= format->offset + length &&
            memcmp(content->data + format->offset, format->magic, length) == 0) {
            return format;
        }
    }
    return NULL;
}

/* gzip ends with the size of what it holds, lowest byte first, and tar writes whole blocks. */
static bool is_gzipped_text(const struct format *format, const struct nml_text *content)
{
    const unsigned char *end = (const unsigned char *)content->data + content->length;

    return format == formats && content->length >= 4 && (end[-4] + 256 * end[-3]) % TAR_BLOCK_BYTES;
}

static bool seems_dump(const struct format *format, const char *path,
                       const struct nml_text *content)
{
    static const char member[] = "sys/devices/system/";
    const char *suffix = strrchr(path, '.');

    return format == formats || strstr(path, "sosreport") ||
           (format->commands[TEXT_IN_TAR]
                ? strstr(path, ".tar.") || (suffix && suffix[1] == 't' && strchr(suffix, 'z'))
                : memmem(content->data, content->length, member, strlen(member)) != NULL);
}

static struct nml_phrase unused_directory(void)
{
    struct nml_phrase name = {"dump"};

    for (int number = 2; access(name.text, F_OK) == 0; number++) {
        name = nml_phrase_of("dump%d", number);
    }
    return name;
}

static void add_command(struct nml_text *out, const struct format *format, enum holding holding,
                        const char *path)
{
    const char *command = format->commands[holding];
    const struct nml_phrase directory = unused_directory();
    const bool piped = strcmp(path, "-") == 0;

    if (piped && !strchr(command, '<')) {
        nml_text_puts(out, "f=$(mktemp) && cat >\"$f\" && ");
    }
    if (holding == DUMP) {
        nml_text_printf(out, "mkdir %s && ", directory.text);
    }
    for (; *command && !(piped && strcmp(command, " <F") == 0); command++) {
        if (*command == 'F' && piped) {
            nml_text_puts(out, "\"$f\"");
        } else if (*command == 'F') {
            /* Otherwise it could pass for an option, or for tar's HOST:FILE. */
            nml_text_puts(out, *path == '-' || path[strcspn(path, ":/")] == ':' ? "./" : "");
            nml_text_add_shell_word(out, path);
        } else if (*command == 'D') {
            nml_text_puts(out, directory.text);
        } else {
            nml_text_add(out, command, 1);
        }
    }
    nml_text_printf(out, " %s numalens --from %s", holding == DUMP ? "&&" : "|",
                    holding == DUMP ? directory.text : "-");
}

int nml_refuse_archive(const char *path, const struct nml_text *content, struct nml_error *error)
{
    const struct format *format = format_of(content);
    struct nml_text hint = {0};

    if (!format) {
        return 0;
    }
    if (is_gzipped_text(format, content)) {
        nml_text_puts(&hint, "; unpack it first: ");
        add_command(&hint, format, TEXT, path);
    } else {
        /* Only unpacking would show what it holds, so the likeliest command comes first. */
        const enum holding first = seems_dump(format, path, content) ? DUMP : TEXT;

        for (enum holding i = 0; i < HOLDING_COUNT; i++) {
            const enum holding holding = (first + i) % HOLDING_COUNT;

            if (format->commands[holding]) {
                nml_text_printf(&hint, "%s if it holds %s: ", hint.length ? " ; or," : ";",
                                holding_names[holding]);
                add_command(&hint, format, holding, path);
            }
        }
    }
    nml_error_set(error, "it is packed with %s%s", format->name, nml_text_string(&hint));
    return nml_text_release(&hint) < 0 ? -ENOMEM : -EINVAL;
}
