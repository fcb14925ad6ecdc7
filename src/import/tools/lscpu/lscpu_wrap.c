#include "import/tools/lscpu/lscpu_wrap.h"

#include <string.h>

#include "import/command.h"
#include "import/tools/cpu_list.h"

/* Less than in any of lscpu's layouts, and more than prose is indented by. */
#define LEAST_VALUE_COLUMN 12
#define WIDEST_TERMINAL 320
#define MOST_VALUE_BYTES 8192
#define MOST_WORDS_WEIGHED 6

static const char flag_characters[] = "abcdefghijklmnopqrstuvwxyz0123456789_ ";

/* A line may break inside a flag or between two. This list of usual flags shows which it was. */
static const char usual_flags[] =
    "3dnow 3dnowext 3dnowprefetch abm acpi adx aes amd_dcm amd_lbr_v2 amd_ppin amx_bf16 amx_int8 "
    "amx_tile aperfmperf apic arat arch_capabilities arch_lbr arch_perfmon art asimd asimddp "
    "asimdfhm asimdhp asimdrdm atomics avic avx avx2 avx512_bf16 avx512_bitalg avx512_fp16 "
    "avx512_vbmi2 avx512_vnni avx512_vpopcntdq avx512bw avx512cd avx512dq avx512er avx512f "
    "avx512ifma avx512pf avx512vbmi avx512vl avx_vnni bmi1 bmi2 bpext bts bus_lock_detect cat_l2 "
    "cat_l3 cdp_l2 cdp_l3 cldemote clflush clflushopt clwb clzero cmov cmp_legacy constant_tsc "
    "cpb cppc cpuid cpuid_fault cqm cqm_llc cqm_mbm_local cqm_mbm_total cqm_occup_llc cr8_legacy "
    "crc32 cx16 cx8 dca dcpop de decodeassists ds_cpl dtes64 dtherm dts eagerfpu enqcmd epb ept "
    "ept_ad erms est evtstrm extapic extd_apicid f16c fcma flexpriority flush_l1d flushbyasid fma "
    "fp fphp fpu fsgsbase fsrm fxsr fxsr_opt gfni hfi hle ht hw_pstate hwp hwp_act_window hwp_epp "
    "hwp_notify hwp_pkg_req hypervisor ibpb ibrs ibrs_enhanced ibs ibt ida intel_ppin intel_pt "
    "intel_stibp invpcid invpcid_single irperf jscvt la57 lahf_lm lbrv lm lrcpc mba mca mce "
    "md_clear misalignsse mmx mmxext monitor movbe movdir64b movdiri mpx msr mtrr mwaitx "
    "nodeid_msr nonstop_tsc nopl npt nrip_save nx ospke osvw overflow_recov pae pat pausefilter "
    "pbe pcid pclmulqdq pconfig pdcm pdpe1gb pebs perfctr_core perfctr_l2 perfctr_llc perfctr_nb "
    "perfmon_v2 pfthreshold pge pku pln pmull pni popcnt pse pse36 pti pts rapl rdpid rdpru "
    "rdrand rdseed rdt_a rdtscp rep_good retpoline_amd ring3mwait rtm sdbg sep serialize sev "
    "sev_es sha1 sha2 sha_ni skinit smap smca sme smep smx spec_ctrl split_lock_detect ss ssbd "
    "ssbs sse sse2 sse4_1 sse4_2 sse4a ssse3 stibp succor svm svm_lock syscall tce tm tm2 tme "
    "topoext tpr_shadow tsc tsc_adjust tsc_deadline_timer tsc_known_freq tsc_scale tsxldtrk umip "
    "v_spec_ctrl v_vmsave_vmload vaes vgif vmcb_clean vme vmmcall vmx vnmi vpclmulqdq vpid "
    "waitpkg wbnoinvd wdt x2apic x2avic xgetbv1 xsave xsavec xsaveerptr xsaveopt xsaves xtopology "
    "xtpr ";

static bool is_flag(const char *word)
{
    const size_t length = strlen(word);

    for (const char *at = usual_flags; length > 0 && (at = strstr(at, word)); at++) {
        if ((at == usual_flags || at[-1] == ' ') && at[length] == ' ') {
            return true;
        }
    }
    return false;
}

static bool is_made_of(const char *text, const char *characters)
{
    return *text && !text[strspn(text, characters)];
}

static bool is_indented(const struct nml_line *line, const struct nml_line *first)
{
    return line->indent >= first->indent + LEAST_VALUE_COLUMN;
}

static void take_line(struct nml_paste *paste, const char *separator, struct nml_text *value)
{
    nml_paste_next(paste);
    nml_paste_use(paste);
    nml_text_puts(value, value->length > 0 ? separator : "");
    nml_text_puts(value, paste->line);
}

static bool adds_up_only_with(const char *list, const char *next, int cpus_left)
{
    struct nml_text joined = {0};
    struct nml_idset cpus = {0};
    bool adds_up;

    if (nml_idset_parse_list(list, &cpus) == 0 && nml_idset_count(&cpus) >= cpus_left) {
        return false;
    }

    nml_text_printf(&joined, "%s%s", list, next);
    adds_up = nml_idset_parse_list(nml_text_string(&joined), &cpus) == 0 &&
              nml_idset_count(&cpus) == cpus_left;
    nml_text_release(&joined);
    return adds_up;
}

static void unwrap_cpus(struct nml_paste *paste, int cpus_left, struct nml_text *list)
{
    const struct nml_line *first = nml_paste_line(paste, 0);
    const struct nml_line *next;

    while (next = nml_paste_line(paste, 1),
           is_made_of(next->text, "0123456789,-") && strpbrk(next->text, "0123456789")) {
        const char *so_far = nml_text_string(list);
        /* Mail moves a long list to a line of its own. */
        const bool moved = !*so_far && cpus_left != 0 && strpbrk(next->text, ",-");

        if (!is_indented(next, first) && !moved && !strchr(",-", *next->text) &&
            !nml_cpu_list_is_cut(so_far, list->length)) {
            if (adds_up_only_with(so_far, next->text, cpus_left)) {
                take_line(paste, "", list);
            }
            return;
        }
        take_line(paste, "", list);
    }
}

/* The words on the two sides of a line break. */
struct seam {
    bool one_flag;
    int flags;
};

static struct seam seam_of(const char *line, const char *next)
{
    const char *space = strrchr(line, ' ');
    const char *head = space ? space + 1 : line;
    struct nml_phrase tail;

    nml_scan(next, "%w", &tail);
    return (struct seam){*head && is_flag(nml_phrase_of("%s%s", head, tail.text).text),
                         is_flag(head) + is_flag(tail.text)};
}

/* Whether at least half of a line's first words are flags. */
static bool has_flags(const char *line, const char *next)
{
    struct nml_phrase word;
    int balance = seam_of(line, next).one_flag ? 2 : 0;

    for (int i = 0; i < MOST_WORDS_WEIGHED && (next = nml_scan(next, " %w", &word)); i++) {
        balance += strchr(word.text, '_') || is_flag(word.text) ? 1 : -1;
    }
    return balance >= 0;
}

/* A space at either end of a full line has been trimmed away. */
static bool is_full(const char *line, size_t width)
{
    const size_t length = strlen(line);

    return width <= WIDEST_TERMINAL && length <= width && length + 2 >= width;
}

/*
 * Without indentation, only lengths and the usual flags show where the spaces were: one that was
 * trimmed away leaves one of the two lines a character short.
 */
static void unwrap_bare_flags(struct nml_paste *paste, const char *first,
                              struct nml_lscpu_margins *margins, struct nml_text *flags)
{
    const size_t width = strlen(first) + (strlen(nml_paste_peek(paste, 1)) == strlen(first) + 1);
    size_t length = strlen(first);

    for (const char *line = first; flags->length < MOST_VALUE_BYTES; line = paste->line) {
        const char *next = nml_paste_peek(paste, 1);
        const bool adjoins = is_full(line, width) && !nml_paste_line(paste, 1)->after_blank;
        const bool last =
            !is_full(next, width) || !is_made_of(nml_paste_peek(paste, 2), flag_characters);
        const bool enclosed = strchr(nml_paste_peek(paste, 2), ':');
        struct seam seam;
        bool split;

        if (!is_made_of(next, flag_characters) ||
            !((adjoins && (line != first || !last || enclosed)) || has_flags(line, next))) {
            return;
        }
        seam = seam_of(line, next);
        split = seam.one_flag ||
                (seam.flags == 0 && length == width && (last || strlen(next) == width));
        margins->width = line != first && is_full(line, width) ? width : margins->width;
        length = strlen(next) + (!split && length == width);
        take_line(paste, split ? "" : " ", flags);
    }
}

/* A line that follows a full one may have lost a space at its start. Then a word ended before it.
 */
static bool ends_a_word(const char *line)
{
    static const char usual_words[] =
        "Bypass CPU Enhanced Full IBPB IBRS RSB SMT STIBP Speculative Store __user affected and "
        "barriers buffers conditional disabled filling microcode pointer prctl via vulnerable";
    const char *space = strrchr(line, ' ');

    return *line && (strchr(",;:", line[strlen(line) - 1]) ||
                     nml_string_has_word(usual_words, " ", space ? space + 1 : line));
}

/* Without indentation, a full line is all that shows a break. */
static void unwrap_bare_text(struct nml_paste *paste, const char *first, size_t width,
                             struct nml_text *text)
{
    for (const char *line = first; width > 0 && is_full(line, width); line = paste->line) {
        const struct nml_line *next = nml_paste_line(paste, 1);
        struct nml_lscpu_field field;

        nml_lscpu_split(next->text, &field);
        if (next->after_blank || field.key || strlen(next->text) > width ||
            nml_prompt_of(next->text).command) {
            return;
        }
        take_line(paste,
                  (strlen(line) < width || ends_a_word(line)) && !strchr(",;:", *next->text) ? " "
                                                                                             : "",
                  text);
    }
}

/* Counts the indented lines that follow, and learns the margins from them. */
static int measure_indented(const struct nml_paste *paste, const struct nml_lscpu_field *field,
                            struct nml_lscpu_margins *margins)
{
    const struct nml_line *first = nml_paste_line(paste, 0);
    const struct nml_line *line;
    int count = 0;

    while (line = nml_paste_line(paste, count + 1),
           is_indented(line, first) &&
               (field->key == NML_LSCPU_VULNERABILITY || !strchr(line->text, ':'))) {
        margins->column = margins->column ? NML_MIN(margins->column, line->indent) : line->indent;
        margins->width = NML_MAX(margins->width, NML_MAX(strlen(field->value), strlen(line->text)));
        count++;
    }
    return count;
}

static void unwrap_indented(struct nml_paste *paste, const struct nml_lscpu_field *field, int count,
                            const struct nml_lscpu_margins *margins, struct nml_text *value)
{
    const char *line = field->value;
    bool after_space = false;

    for (int i = 0; i < count; i++, line = paste->line) {
        const struct nml_line *next = nml_paste_line(paste, 1);
        const bool short_line = strlen(line) + after_space < margins->width;
        bool space;

        after_space = next->indent > margins->column;
        space = short_line || after_space;
        /* One break does not show the margins, and an editor may have broken at spaces. */
        if (field->key == NML_LSCPU_FLAGS) {
            const struct seam seam = seam_of(line, next->text);

            space =
                seam.one_flag ? space && seam.flags == 2 : space || seam.flags >= NML_MIN(count, 2);
        }
        take_line(paste, space ? " " : "", value);
    }
}

void nml_lscpu_unwrap(struct nml_paste *paste, const struct nml_lscpu_field *field, int cpus_left,
                      struct nml_lscpu_margins *margins, struct nml_text *value)
{
    int indented;

    nml_text_puts(value, field->value);
    if (field->key == NML_LSCPU_ONLINE || field->key == NML_LSCPU_OFFLINE ||
        field->key == NML_LSCPU_NODE_CPUS) {
        unwrap_cpus(paste, cpus_left, value);
    } else if (field->key == NML_LSCPU_FLAGS || field->key == NML_LSCPU_VULNERABILITY ||
               field->key == NML_LSCPU_MODEL_NAME || field->key == NML_LSCPU_L3) {
        indented = measure_indented(paste, field, margins);
        if (indented > 0) {
            unwrap_indented(paste, field, indented, margins, value);
        } else if (field->key == NML_LSCPU_FLAGS) {
            unwrap_bare_flags(paste, field->value, margins, value);
        } else if (field->key == NML_LSCPU_VULNERABILITY && margins->column == 0) {
            unwrap_bare_text(paste, field->value, margins->width, value);
        }
    }
}
