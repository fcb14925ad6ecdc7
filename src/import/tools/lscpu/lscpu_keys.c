#include "import/tools/lscpu/lscpu_keys.h"

#include <string.h>

#include "import/scan.h"

#define MOST_SPELLINGS 18

/*
 * English, Chinese, French, German, Spanish, Portuguese, Japanese, traditional Chinese, Korean,
 * Russian, Ukrainian and Polish, as util-linux 2.23 to 2.41 print them, misspellings included.
 * The build takes the non-ASCII words of this file for import/text/legacy_words.h.
 */
static const char *const spellings[NML_LSCPU_KEY_COUNT][MOST_SPELLINGS] = {
    [NML_LSCPU_ARCHITECTURE] = {"Architecture", "架构", "Architektur", "Arquitectura",
                                "Arquitetura", "アーキテクチャ", "架構", "아키텍처", "Архитектура",
                                "Архітектура", "Architektura"},
    [NML_LSCPU_CPUS] = {"CPU(s)", "CPU", "Processeur(s)", "Процесори"},
    [NML_LSCPU_ONLINE] = {"On-line CPU(s) list", "在线 CPU 列表", "Liste de processeur(s) en ligne",
                          "Liste der Online-CPU(s)", "Lista de la(s) CPU(s) en línea",
                          "Lista de CPU(s) on-line", "オンラインになっている CPU のリスト",
                          "온라인 CPU 목록", "Список робочих ЦП", "Lista aktywnych CPU"},
    [NML_LSCPU_OFFLINE] = {"Off-line CPU(s) list", "离线 CPU 列表",
                           "Liste de processeur(s) hors ligne", "Liste der Offline-CPU(s)",
                           "Lista de la(s) CPU(s) fuera de línea", "Lista de CPU(s) off-line",
                           "オフラインになっている CPU のリスト", "오프라인 CPU 목록",
                           "Список вимкнених ЦП", "Lista nieaktywnych CPU"},
    [NML_LSCPU_NODES] = {"NUMA node(s)", "NUMA 节点", "Nœud(s) NUMA", "NUMA-Knoten", "Modo(s) NUMA",
                         "Nó(s) de NUMA", "NUMA ノード数", "NUMA ノード", "NUMA 節點", "NUMA 노드",
                         "Вузли NUMA", "Węzłów NUMA"},
    [NML_LSCPU_NODE_CPUS] = {"NUMA node %d CPU(s)", "NUMA 节点 %d CPU",
                             "Nœud NUMA %d de processeur(s)", "NUMA-Knoten %d CPU(s)",
                             "CPU(s) del nodo NUMA %d", "CPU(s) de nó %d NUMA",
                             "NUMA ノード %d CPU", "NUMA 노드 %d CPU", "Процесори вузла %d NUMA",
                             "Procesory węzła NUMA %d"},
    [NML_LSCPU_HYPERVISOR] = {"Hypervisor vendor", "超管理器厂商", "Constructeur d'hyperviseur",
                              "Hypervisor-Anbieter", "Fabricante del hipervisor",
                              "Fabricante do hipervisor", "ハイパーバイザのベンダー",
                              "ハイパーバイザーベンダー", "Hypervisor 供應商", "하이퍼바이저 제조",
                              "Разработчик гипервизора", "Виробник гіпервізора",
                              "Producent hipernadzorcy"},
    [NML_LSCPU_L3] = {"L3 cache", "L3 缓存", "Cache L3", "L3 Cache", "Caché L3", "cache de L3",
                      "L3 キャッシュ", "L3", "L3 快取", "L3 캐시", "Кеш L3"},
    [NML_LSCPU_THREADS] = {"Thread(s) per core", "每个核的线程数", "Thread(s) par cœur",
                           "Thread(s) pro Kern", "Hilo(s) de procesamiento por núcleo",
                           "Thread(s) per núcleo", "コアあたりのスレッド数", "每核心執行緒數",
                           "코어 당 스레드", "Потоків на ядро", "Wątków na rdzeń"},
    [NML_LSCPU_CORES] = {"Core(s) per socket", "每个座的核数", "Cœur(s) par socket",
                         "Kern(e) pro Sockel", "Núcleo(s) por «socket»", "Núcleo(s) por soquete",
                         "ソケットあたりのコア数", "Kern(e) pro Socket", "每通訊端核心數",
                         "소켓 당 코어 수", "Ядер на сокет", "Rdzeni na gniazdo"},
    [NML_LSCPU_SOCKETS] = {"Socket(s)", "座", "Sockel", "«Socket(s)»", "Soquete(s)", "ソケット数",
                           "CPU socket(s)", "소켓", "Сокетов", "Сокети", "Gniazd"},
    [NML_LSCPU_VENDOR] = {"Vendor ID", "厂商 ID", "Identifiant constructeur", "Anbieterkennung",
                          "ID de fabricante", "ID de fornecedor", "ベンダー ID", "供應商識別號",
                          "제조자 ID", "ID прроизводителя", "Ідентифікатор виробника",
                          "ID producenta"},
    [NML_LSCPU_FAMILY] = {"CPU family", "CPU 系列", "Famille de processeur", "Prozessorfamilie",
                          "Familia de CPU", "Família da CPU", "CPU ファミリー", "CPU 家族",
                          "CPU 계열", "Семейство ЦПУ", "Сімейство процесорів", "Rodzina CPU"},
    [NML_LSCPU_MODEL] = {"Model", "型号", "Modèle", "Modell", "Modelo", "モデル", "型號", "모델",
                         "Модель"},
    [NML_LSCPU_MODEL_NAME] = {"Model name", "型号名称", "Nom de modèle", "Modellname",
                              "Nombre del modelo", "Nome do modelo", "モデル名", "모델 이름",
                              "Имя модели", "Назва моделі", "Nazwa modelu"},
    [NML_LSCPU_BOOST] = {"Frequency boost", "Accroissement de fréquence", "Übertaktung",
                         "Aumento de frecuencia", "Aumento de frequência", "周波数ブースト",
                         "주파수 가속", "Збільшення частоти", "Zwiększenie częstotliwości"},
    [NML_LSCPU_FLAGS] = {"Flags", "标记", "Drapeaux", "Markierungen", "Indicadores", "Opções",
                         "フラグ", "Drapaux", "플래그", "Флаги", "Прапорці", "Flagi"},
    [NML_LSCPU_MASK] = {"On-line CPU(s) mask"},
    [NML_LSCPU_BIOS_VENDOR] = {"BIOS Vendor ID", "BIOS 厂商 ID"},
    [NML_LSCPU_BIOS_MODEL_NAME] = {"BIOS Model name", "BIOS 型号名称", "Nom de modèle BIOS",
                                   "BIOS-Modellname", "Nombre del modelo de BIOS",
                                   "Nome do modelo da BIOS", "BIOS モデル名", "BIOS 모델 이름",
                                   "Назва моделі BIOS", "Nazwa modelu wg BIOS"},
    [NML_LSCPU_UNUSED] = {"CPU op-mode(s)", "Byte Order", "Address sizes", "BIOS CPU family",
                          "Stepping", "CPU MHz", "CPU max MHz", "CPU min MHz", "CPU(s) scaling MHz",
                          "BogoMIPS", "Virtualization", "Virtualization type", "L1d cache",
                          "L1i cache", "L2 cache"},
};

#define MOST_SURE_VALUES 28

/*
 * Prose and other tools have these keys too. Only lscpu gives them values that begin like this;
 * "" stands for none.
 */
static const char *const sure_values[NML_LSCPU_KEY_COUNT][MOST_SURE_VALUES] = {
    [NML_LSCPU_ARCHITECTURE] = {"x86_64", "aarch64", "ppc64", "loongarch64", "riscv64", "s390x",
                                "i686", "armv7l"},
    [NML_LSCPU_CPUS] = {""},
    [NML_LSCPU_L3] = {"%dK", "%d MiB (", "%d GiB ("},
    [NML_LSCPU_VENDOR] = {"GenuineIntel", "AuthenticAMD", "HygonGenuine", "CentaurHauls", "ARM",
                          "HiSilicon"},
    [NML_LSCPU_MODEL] = {""},
    [NML_LSCPU_MODEL_NAME] = {"Intel(R) Xeon",
                              "INTEL(R) XEON",
                              "Intel(R) Core",
                              "Intel(R) Atom",
                              "Intel Xeon Processor",
                              "Intel Core Processor",
                              "%dth Gen Intel",
                              "Genuine Intel",
                              "AMD EPYC",
                              "AMD Ryzen",
                              "AMD Opteron",
                              "AMD Eng Sample",
                              "Hygon C86",
                              "Hygon Dhyana",
                              "ZHAOXIN",
                              "Kunpeng-",
                              "Neoverse-",
                              "Cortex-",
                              "Ampere-",
                              "ThunderX",
                              "A64FX",
                              "Phytium,",
                              "FTC%d",
                              "POWER%d",
                              "Loongson-"},
    [NML_LSCPU_FLAGS] = {"fp"},
    [NML_LSCPU_UNUSED] = {""},
};

static const char *const verdicts[] = {
    "Not affected", "Mitigation", "Vulnerable", "KVM:", "Unknown", "Processor vulnerable", NULL};

/* The indented layout leaves the word out, but begins the list with one of the others. */
static const char *const vulnerabilities[] = {"Vuln", "Gather data", "Itlb multihit",
                                              "L1tf", "Spectre v",   NULL};

static bool begins_like(const char *value, const char *const *patterns)
{
    int64_t number;

    while (*patterns && !(**patterns && nml_scan(value, *patterns, &number))) {
        patterns++;
    }
    return *patterns;
}

static enum nml_lscpu_key find_key(const char *name, int64_t *node)
{
    for (unsigned key = 1; key < NML_LSCPU_KEY_COUNT; key++) {
        for (const char *const *spelling = spellings[key]; *spelling; spelling++) {
            const char *rest = **spelling == *name ? nml_scan(name, *spelling, node) : NULL;

            if (rest && !*rest) {
                return key;
            }
        }
    }
    return NML_LSCPU_OTHER;
}

void nml_lscpu_split(const char *line, struct nml_lscpu_field *field)
{
    field->node = 0;
    field->value = nml_split_field(line, &field->name);
    field->key = field->value ? find_key(field->name.text, &field->node) : NML_LSCPU_OTHER;
    if (field->value && !field->key && begins_like(field->value, verdicts) &&
        !strpbrk(field->name.text, ",;-/")) {
        field->key = NML_LSCPU_VULNERABILITY;
    }
}

bool nml_lscpu_key_is_unique(enum nml_lscpu_key key)
{
    return key && key != NML_LSCPU_VULNERABILITY && !sure_values[key][0];
}

bool nml_lscpu_is_sure(const struct nml_lscpu_field *field)
{
    const size_t digits = field->key ? strspn(field->value, "0123456789") : 0;

    switch (field->key) {
    case NML_LSCPU_VULNERABILITY:
        return begins_like(field->name.text, vulnerabilities);
    case NML_LSCPU_CPUS:
        return digits > 0 && nml_ends_word(field->value + digits) && strchr(field->name.text, '(');
    default:
        return nml_lscpu_key_is_unique(field->key) ||
               begins_like(field->value, sure_values[field->key]);
    }
}

enum nml_tristate nml_lscpu_answer(const char *word)
{
    static const char yes[] =
        "yes Y true 是 oui ja si sim да tak enabled 启用 activé aktiviert activada "
        "habilitado 使用する 활성 увімкнено włączone";
    static const char no[] =
        "no N false 否 non nein não нет Н nie disabled 禁用 désactivé deaktiviert "
        "desactivada desabilitado 使用しない 비활성 вимкнено wyłączone";

    if (nml_string_has_word(yes, " ", word)) {
        return NML_YES;
    }
    return nml_string_has_word(no, " ", word) ? NML_NO : NML_MAYBE;
}
