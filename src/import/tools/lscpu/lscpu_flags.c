#include "import/tools/lscpu/lscpu_flags.h"

#include <string.h>

#include "model/host/topology.h"

#define WIDEST_TERMINAL 320
#define LONGEST_FLAG 24
#define MOST_FLAG_BYTES 8192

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
    return nml_string_has_word(usual_flags, " ", word);
}

static bool continues(const char *line, const char *next, size_t width)
{
    return *next && !next[strspn(next, flag_characters)] && width <= WIDEST_TERMINAL &&
           strlen(line) + LONGEST_FLAG >= width;
}

/*
 * For flags that are not listed: lscpu breaks a line at its last column. Where that was next to a
 * space, the space has been trimmed away, which leaves one of the two lines a character short.
 */
static bool splits_a_flag(const char *line, size_t length, const char *next, bool next_is_last,
                          size_t width)
{
    const char *space = strrchr(line, ' ');
    const struct nml_phrase head = nml_phrase_of("%s", space ? space + 1 : line);
    struct nml_phrase tail;

    nml_scan(next, "%w", &tail);
    if (is_flag(nml_phrase_of("%s%s", head.text, tail.text).text)) {
        return true;
    }
    return !is_flag(head.text) && !is_flag(tail.text) && length == width &&
           (next_is_last || strlen(next) == width);
}

int nml_lscpu_read_flags(struct nml_paste *paste, const char *first)
{
    struct nml_machine *machine = &paste->part->machine;
    const char *second = nml_paste_peek(paste, 1);
    const size_t first_length = strlen(first);
    const size_t width = first_length + (strlen(second) == first_length + 1);
    struct nml_text flags = {0};
    size_t length = first_length;
    int rc;

    nml_text_puts(&flags, first);
    for (const char *line = first;
         flags.length < MOST_FLAG_BYTES && continues(line, nml_paste_peek(paste, 1), width);
         line = paste->line) {
        const char *next = nml_paste_peek(paste, 1);
        const bool last =
            !continues(next, nml_paste_peek(paste, 2), width) || strlen(next) + 2 < width;
        const bool split = splits_a_flag(line, length, next, last, width);

        nml_text_printf(&flags, "%s%s", split ? "" : " ", next);
        length = strlen(next) + (!split && length == width);
        nml_paste_next(paste);
        nml_paste_use(paste);
    }
    rc = nml_string_set(&machine->cpu_flags, nml_text_string(&flags));
    if (nml_has_cpu_flag(machine, "hypervisor")) {
        machine->virtual_machine = NML_YES;
    } else if (nml_has_cpu_flag(machine, "lahf_lm") && machine->virtual_machine == NML_MAYBE) {
        /* The kernel lists lahf_lm right after "hypervisor", so that flag was not cut off. */
        machine->virtual_machine = NML_NO;
    }
    return nml_text_release(&flags) < 0 ? -ENOMEM : rc;
}
