#include "import/split/heading.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "import/command.h"
#include "import/scan.h"
#include "import/text/pattern.h"

#define DIGITS "0123456789"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define MARKS "#=-*/_~<>[]+ "
#define LONGEST_TITLE_BYTES 80
#define LONGEST_LABEL_BYTES 18
#define LONGEST_LISTED_BYTES 32
#define MOST_TITLE_WORDS 6
#define CONTAINER_ID_DIGITS 12
#define LEAST_MODEL_DIGITS 3

/* Before a number, or as a whole word, these name a part, a step or a tool, and never a host. */
static const char topics[] =
    "cpu core socket numa nps snc l ddr dimm mlx eth ib bond port x aarch arm amd ppc ext sse avx "
    "out run try step round attempt case fig figure table output result results log logs "
    "lscpu numactl numastat mlc lat_mem_rd lmbench stream dmidecode lspci dmesg lstopo nvidia-smi "
    "ibstat ib_write_bw ib_read_bw ib_send_bw cmdline mounts mount uname memory latency bandwidth "
    "topology hardware kernel client server info matrix random sequential idle loaded read write "
    "second again rerun";
/* With one digit, these are parts too; "node01" and "gpu12" are hosts. */
static const char short_topics[] = "node gpu nic test";

static const char host_words[] = "host hostname server machine system box";
static const char state_words[] =
    "before after good bad old new slow fast healthy faulty off enabled disabled nps snc";
static const char vendor_words[] = "amd epyc intel xeon hygon kunpeng phytium ampere threadripper";
static const char *const chinese_host_words[] = {"机器", "主机", "服务器"};
static const char *const chinese_state_words[] = {"之前",   "之后",   "改前",   "改后",
                                                  "优化前", "优化后", "调整前", "调整后",
                                                  "重启后", "开启",   "打开",   "关闭"};
static const char *const chinese_vendor_words[] = {"海光", "鲲鹏", "飞腾", "龙芯"};

static struct nml_words words_of(const char *start, size_t length)
{
    return (struct nml_words){start, length};
}

static struct nml_words name_at(const char *text)
{
    return words_of(text, text ? nml_host_name_length(text) : 0);
}

static struct nml_words letters_at(const char *text)
{
    size_t length = 0;

    while ((text[length] | ' ') >= 'a' && (text[length] | ' ') <= 'z') {
        length++;
    }
    return words_of(text, length);
}

/* One word, in any case. The list is in small letters. */
static bool is_among(const char *list, struct nml_words word)
{
    char small[LONGEST_LISTED_BYTES];

    for (size_t i = 0; i < NML_MIN(word.length, sizeof(small)); i++) {
        small[i] = (char)tolower((unsigned char)word.start[i]);
    }
    return word.length <= sizeof(small) && !memchr(small, ' ', word.length) &&
           nml_is_listed(list, small, word.length);
}

static bool contains_any(struct nml_words words, const char *const *list, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (memmem(words.start, words.length, list[i], strlen(list[i]))) {
            return true;
        }
    }
    return false;
}

/* Takes the next run of these characters out of text. Empty if there is none. */
static struct nml_words take_run(struct nml_words *text, const char *characters)
{
    const char *start = text->start ? text->start : "";
    const char *end = start + text->length;
    const char *at;

    while (start < end && !strchr(characters, *start)) {
        start++;
    }
    for (at = start; at < end && strchr(characters, *at);) {
        at++;
    }
    *text = words_of(at, (size_t)(end - at));
    return words_of(start, (size_t)(at - start));
}

static bool has_word_among(const char *list, struct nml_words words)
{
    for (struct nml_words word; (word = take_run(&words, LETTERS)).length > 0;) {
        if (is_among(list, word)) {
            return true;
        }
    }
    return false;
}

static int count_words(struct nml_words words)
{
    int count = words.length > 0;

    for (size_t i = 0; i < words.length; i++) {
        count += words.start[i] == ' ';
    }
    return count;
}

static bool has_digits(struct nml_words words, size_t least)
{
    for (struct nml_words run; (run = take_run(&words, DIGITS)).length > 0;) {
        if (run.length >= least) {
            return true;
        }
    }
    return false;
}

/* "EPYC 7763", "E5-2682", "8269CY"; but no year, and no sentence with a number in it. */
static bool is_model(struct nml_words title)
{
    const char *number = title.start + (nml_scan(title.start, "E%d-", &(int64_t){0}) ? 3 : 0);

    if (has_word_among(vendor_words, title) ||
        contains_any(title, chinese_vendor_words, NML_COUNT(chinese_vendor_words))) {
        return has_digits(title, LEAST_MODEL_DIGITS);
    }
    return strspn(number, DIGITS) == 4 && count_words(title) <= 1 + (number != title.start) &&
           strncmp(number, "20", 2) != 0 && !strchr(".,-/:", number[4] ? number[4] : ' ');
}

/* The host in the path of a file that head or tail names: "db01/lscpu.txt", "db01-lscpu.txt". */
static struct nml_words name_in_path(struct nml_words path)
{
    const char *slash = memrchr(path.start, '/', path.length);
    struct nml_words rest =
        slash ? words_of(slash, path.length - (size_t)(slash - path.start)) : path;
    const struct nml_words first = take_run(&rest, LETTERS DIGITS "_-");
    struct nml_words name = first;

    if (slash && is_among(topics, first)) {
        const char *outer = memrchr(path.start, '/', (size_t)(slash - path.start));

        return name_at(outer ? outer + 1 : path.start);
    }
    for (size_t i = 1; i < first.length; i++) {
        if (strchr("_-", first.start[i]) &&
            is_among(topics, words_of(first.start + i + 1, first.length - i - 1))) {
            name.length = i;
            break;
        }
    }
    return name;
}

static bool looks_like_host(struct nml_words name)
{
    const struct nml_words letters = letters_at(name.start);
    const bool numbered =
        letters.length < name.length && isdigit((unsigned char)name.start[letters.length]);

    if (name_at(name.start).length < name.length || is_among(topics, name)) {
        return false;
    }
    /* "server1" is a host, though "server" is one end of a test. */
    return letters.length > 0 && has_digits(name, is_among(short_topics, letters) ? 2 : 1) &&
           !(numbered && is_among(topics, letters) && !is_among(host_words, letters));
}

/* "Server B", "Host: db01", "机器2": what follows the word, or nothing. */
static struct nml_words labelled_name(struct nml_words title)
{
    const char *end = title.start + title.length;
    size_t length = letters_at(title.start).length;
    struct nml_words name;

    length = is_among(host_words, words_of(title.start, length)) ? length : 0;
    for (size_t i = 0; i < NML_COUNT(chinese_host_words); i++) {
        if (nml_string_starts_with(title.start, chinese_host_words[i])) {
            length = strlen(chinese_host_words[i]);
        }
    }
    name = name_at(length ? title.start + length + strspn(title.start + length, ":#= ") : NULL);
    return name.length > 0 && name.start + name.length <= end &&
                   (name.length == 1 || has_digits(name, 1))
               ? name
               : words_of(NULL, 0);
}

/* The host in "Results on db01", or nothing. */
static struct nml_words host_at_end(struct nml_words title)
{
    const char *space = memrchr(title.start, ' ', title.length);
    const size_t head_length = space ? (size_t)(space - title.start) : 0;
    const char *before = memrchr(title.start, ' ', head_length);
    const char *word = before ? before + 1 : title.start;
    const struct nml_words name =
        words_of(title.start + head_length + 1, title.length - head_length - 1);

    return space && is_among("on from", words_of(word, (size_t)(space - word))) &&
                   looks_like_host(name)
               ? name
               : words_of(NULL, 0);
}

static struct nml_words host_in_report(const char *line)
{
    const struct nml_words first = name_at(line);
    const char *rest = line + first.length;
    int64_t number;

    if (first.length > 0 && (nml_scan(rest, " | CHANGED") || nml_scan(rest, " | SUCCESS"))) {
        return first;
    }
    if (is_among("ok changed", first) && nml_scan(rest, ": [")) {
        return name_at(nml_scan(rest, ": ["));
    }
    if (*line == '[' && strstr(line, " [SUCCESS] ")) {
        return name_at(strstr(line, " [SUCCESS] ") + strlen(" [SUCCESS] "));
    }
    if (nml_string_starts_with(line, "Linux ")) {
        const struct nml_words name = name_at(rest + 1);

        return nml_scan(name.start + name.length, " %d.%d.", &number, &number) &&
                       !is_among("version", name)
                   ? name
                   : words_of(NULL, 0);
    }
    return words_of(NULL, 0);
}

static bool is_placeholder(struct nml_words host)
{
    /* Docker names a container by its id. */
    return host.length == 0 || is_among("localhost localhost.localdomain", host) ||
           (host.length == CONTAINER_ID_DIGITS &&
            strspn(host.start, DIGITS "abcdef") == host.length);
}

static bool is_prose(const char *line)
{
    const size_t length = strlen(line);
    size_t plain = 0;

    for (size_t i = 0; i < length; i++) {
        plain += isalpha((unsigned char)line[i]) || line[i] == ' ' || line[i] & 0x80;
    }
    /* Translated output is "key: value", and commands and figures have few letters. */
    return plain * 4 >= length * 3 &&
           (line[length - 1] & 0x80
                ? !strchr(line, ':')
                : strchr(".:?!", line[length - 1]) &&
                      (count_words(words_of(line, length)) > 2 || *line & 0x80));
}

static bool is_jira_heading(const char *line)
{
    return line[0] == 'h' && isdigit((unsigned char)line[1]) &&
           nml_string_starts_with(line + 2, ". ");
}

static struct nml_words strip_marks(const char *line)
{
    const char *summary = strstr(line, "<summary>");
    const char *start =
        summary ? summary + strlen("<summary>") : line + (is_jira_heading(line) ? 3 : 0);
    struct nml_words title = words_of(start + strspn(start, MARKS), 0);

    title.length = summary ? strcspn(title.start, "<") : strlen(title.start);
    while (title.length > 0 && strchr(MARKS ":", title.start[title.length - 1])) {
        title.length--;
    }
    return title;
}

/* framed: in the marks that scripts put around a host's or a file's name. */
static struct nml_heading read_title(struct nml_words title, bool framed)
{
    const struct nml_words labelled = labelled_name(title);
    const bool single = count_words(title) == 1;
    const size_t first = name_at(title.start).length;
    const struct nml_words name = framed && single ? name_in_path(title) : title;

    /* Hosts that gave the same output: "db[01-03] (3)". */
    if (framed && first > 0 && strspn(title.start + first, ",[") > 0 && count_words(title) <= 2) {
        return (struct nml_heading){NML_LABEL, words_of(title.start, strcspn(title.start, " "))};
    }
    if (is_model(title)) {
        return (struct nml_heading){NML_MODEL, title};
    }
    if (single && looks_like_host(name)) {
        return (struct nml_heading){NML_HOST, name};
    }
    if (host_at_end(title).length > 0) {
        return (struct nml_heading){NML_HOST, host_at_end(title)};
    }
    if (labelled.length > 0) {
        return looks_like_host(labelled)
                   ? (struct nml_heading){NML_HOST, labelled}
                   : (struct nml_heading){
                         NML_LABEL, words_of(title.start, (size_t)(labelled.start - title.start) +
                                                              labelled.length)};
    }
    if ((has_word_among(host_words, title) && has_word_among("first second third fourth", title)) ||
        (nml_string_starts_with(title.start, "第") &&
         memmem(title.start, title.length, "台", strlen("台")))) {
        return (struct nml_heading){NML_LABEL, title};
    }
    if (has_word_among(state_words, title) ||
        (title.length > 3 && strncasecmp(title.start + title.length - 3, " on", 3) == 0) ||
        contains_any(title, chinese_state_words, NML_COUNT(chinese_state_words))) {
        return (struct nml_heading){NML_STATE, title};
    }
    if (framed && single && name.length > 0 && !is_among(topics, name) && !has_digits(name, 1)) {
        return (struct nml_heading){NML_LABEL, name};
    }
    return (struct nml_heading){has_word_among(topics, title) ? NML_TOPIC : NML_TITLE, title};
}

/* Whether the line introduces the output of "another server", "a different machine". */
static bool announces_another(struct nml_words line)
{
    static const char *const chinese[] = {"另一台", "另外一台"};
    bool after_other = false;

    if (line.start[line.length - 1] != ':' && !nml_scan(line.start, "##")) {
        return false;
    }
    if (contains_any(line, chinese, NML_COUNT(chinese))) {
        return true;
    }
    for (struct nml_words word; (word = take_run(&line, LETTERS)).length > 0;) {
        if (after_other && is_among(host_words, word)) {
            return true;
        }
        after_other = is_among("another other different", word);
    }
    return false;
}

/* A title has few words, and marks or a colon, or else stands apart. */
static struct nml_heading find_title(const struct nml_line *line, const char *previous)
{
    const char *text = line->text;
    const struct nml_words title = strip_marks(text);
    const bool is_field = memchr(title.start, ':', title.length);
    /* dshbak puts a name between rules; perftest and STREAM put their settings there. */
    const bool framed = nml_scan(text, "==") || nml_scan(text, "---") ||
                        (nml_scan(previous, "-----") && !previous[strspn(previous, "-")] &&
                         !is_field && count_words(title) <= 2);
    /* One "#" is root's prompt too, so it needs a name after it to count. */
    const bool marked = nml_scan(text, "##") || nml_scan(text, "//") || nml_scan(text, "**") ||
                        is_jira_heading(text) || strstr(text, "<summary>");
    const bool apart = line->after_blank || !*previous;
    const bool sure =
        framed || marked || (text[strlen(text) - 1] == ':' && (apart || line->indent == 0));
    struct nml_heading heading;

    if (title.length == 0 || count_words(title) > MOST_TITLE_WORDS ||
        !(sure ||
          (line->indent == 0 && (labelled_name(title).length > 0 || (apart && !is_field))))) {
        return (struct nml_heading){0};
    }
    heading = read_title(title, framed);
    if (heading.kind <= NML_TITLE) {
        return marked || nml_scan(text, "==") ||
                       (sure && !framed && count_words(title) <= 2 &&
                        title.length <= LONGEST_LABEL_BYTES)
                   ? heading
                   : (struct nml_heading){0};
    }
    return sure || !nml_prompt_of(text).command || (*text == '#' && heading.kind > NML_STATE)
               ? heading
               : (struct nml_heading){0};
}

struct nml_heading nml_heading_of(const struct nml_line *line, const char *previous)
{
    const char *text = line->text;
    const struct nml_words whole = words_of(text, strlen(text));
    const struct nml_words reported = nml_string_starts_with(text, "hostname") ||
                                              !strstr(previous, "hostname") ||
                                              name_at(text).length < whole.length
                                          ? host_in_report(text)
                                          : whole;
    struct nml_heading title = {0};

    if (!is_placeholder(reported)) {
        return (struct nml_heading){NML_HOST, reported};
    }
    if (whole.length > 1 && whole.length <= LONGEST_TITLE_BYTES) {
        title = find_title(line, previous);
    }
    if (title.kind < NML_ANOTHER && announces_another(whole)) {
        return (struct nml_heading){NML_ANOTHER, whole};
    }
    if (title.kind == NML_NO_HEADING &&
        (nml_scan(text, "##") || (is_prose(text) && !nml_prompt_of(text).command))) {
        return (struct nml_heading){NML_PROSE, whole};
    }
    return title;
}

/* The first word after ssh's options. */
static struct nml_words ssh_host(const char *command)
{
    const char *at = command + strlen("ssh ");
    const char *user;
    struct nml_words host;

    while (*at == '-') {
        const bool takes_value = at[1] && strchr("bFiJlop", at[1]) && at[2] == ' ';

        for (int words = 1 + takes_value; words > 0; words--) {
            at += strcspn(at, " ");
            at += *at == ' ';
        }
    }
    user = memchr(at, '@', strcspn(at, " "));
    host = name_at(user ? user + 1 : at);
    return nml_ends_word(host.start + host.length) ? host : words_of(NULL, 0);
}

/* The one host that a command runs its program on, or nothing. */
static struct nml_words remote_host(const char *command)
{
    static const struct {
        const char *program;
        const char *before_host;
    } launchers[] = {
        {"srun ", " -w "},  {"srun ", " --nodelist="},  {"pdsh ", " -w "},
        {"clush ", " -w "}, {"kubectl ", " exec -it "}, {"kubectl ", " exec "},
    };

    for (size_t i = 0; i < NML_COUNT(launchers); i++) {
        const char *option = nml_string_starts_with(command, launchers[i].program)
                                 ? strstr(command, launchers[i].before_host)
                                 : NULL;
        const struct nml_words host =
            name_at(option ? option + strlen(launchers[i].before_host) : NULL);

        if (host.length > 0 && *host.start != '-' && host.start[host.length] == ' ') {
            return host;
        }
    }
    return nml_string_starts_with(command, "ssh ") ? ssh_host(command) : words_of(NULL, 0);
}

struct nml_words nml_host_of_command(const char *line)
{
    const struct nml_prompt prompt = nml_prompt_of(line);
    const char *command = prompt.command ? prompt.command : line;
    struct nml_words host = remote_host(command);

    /* Without a prompt, "ssh" may begin a sentence. */
    if (host.length == 0 || (!prompt.command && !has_digits(host, 1))) {
        /* A saved file can be shown on any host. */
        const bool shows_file = (nml_scan(command, "cat ") || nml_scan(command, "less ")) &&
                                !strstr(command, "/proc/") && !strstr(command, "/sys/");

        host = shows_file ? words_of(NULL, 0) : words_of(prompt.host, prompt.host_length);
    }
    return is_placeholder(host) ? words_of(NULL, 0) : host;
}

bool nml_is_topic(struct nml_words name)
{
    return is_among(topics, name);
}

bool nml_domains_differ(struct nml_words a, struct nml_words b)
{
    return a.length > 0 && b.length > 0 && memchr(a.start, '.', a.length) &&
           memchr(b.start, '.', b.length) &&
           (a.length != b.length || strncasecmp(a.start, b.start, a.length) != 0);
}

uint64_t nml_name_key(struct nml_words name)
{
    /* FNV-1a. An address keeps its dots, and so does a heading. */
    const bool has_domain = name.length > 0 && isalpha((unsigned char)*name.start) &&
                            name_at(name.start).length >= name.length;
    uint64_t key = name.length > 0 ? UINT64_C(0xcbf29ce484222325) : 0;

    for (size_t i = 0; i < name.length && !(has_domain && name.start[i] == '.'); i++) {
        key = (key ^ (uint64_t)tolower((unsigned char)name.start[i])) * UINT64_C(0x100000001b3);
    }
    return key;
}

bool nml_words_name_model(struct nml_words words, const char *model)
{
    for (struct nml_words number; model && (number = take_run(&words, DIGITS)).length > 0;) {
        struct nml_words rest = words_of(model, strlen(model));

        for (struct nml_words own;
             number.length >= LEAST_MODEL_DIGITS && (own = take_run(&rest, DIGITS)).length > 0;) {
            if (own.length == number.length && memcmp(own.start, number.start, own.length) == 0) {
                return true;
            }
        }
    }
    return false;
}
