#include "import/tools/lscpu/lscpu_keys.h"

#include "import/scan.h"

#define MOST_SPELLINGS 9

/*
 * English, Chinese, French, German, Spanish, Portuguese and Japanese, as util-linux prints them.
 * The build takes the non-ASCII words of this file for import/text/legacy_words.h.
 */
static const char *const spellings[NML_LSCPU_KEY_COUNT][MOST_SPELLINGS] = {
    [NML_LSCPU_ARCHITECTURE] = {"Architecture", "架构", "Architektur", "Arquitectura",
                                "Arquitetura", "アーキテクチャ"},
    [NML_LSCPU_CPUS] = {"CPU(s)", "CPU", "Processeur(s)"},
    [NML_LSCPU_ONLINE] = {"On-line CPU(s) list", "在线 CPU 列表", "Liste de processeur(s) en ligne",
                          "Liste der Online-CPU(s)", "Lista de la(s) CPU(s) en línea",
                          "Lista de CPU(s) on-line", "オンラインになっている CPU のリスト"},
    [NML_LSCPU_OFFLINE] = {"Off-line CPU(s) list", "离线 CPU 列表",
                           "Liste de processeur(s) hors ligne", "Liste der Offline-CPU(s)",
                           "Lista de la(s) CPU(s) fuera de línea", "Lista de CPU(s) off-line",
                           "オフラインになっている CPU のリスト"},
    [NML_LSCPU_NODES] = {"NUMA node(s)", "NUMA 节点", "Nœud(s) NUMA", "NUMA-Knoten", "Modo(s) NUMA",
                         "Nó(s) de NUMA", "NUMA ノード数"},
    [NML_LSCPU_NODE_CPUS] = {"NUMA node %d CPU(s)", "NUMA 节点 %d CPU",
                             "Nœud NUMA %d de processeur(s)", "NUMA-Knoten %d CPU(s)",
                             "CPU(s) del nodo NUMA %d", "CPU(s) de nó %d NUMA",
                             "NUMA ノード %d CPU"},
    [NML_LSCPU_HYPERVISOR] = {"Hypervisor vendor", "超管理器厂商", "Constructeur d'hyperviseur",
                              "Hypervisor-Anbieter", "Fabricante del hipervisor",
                              "Fabricante do hipervisor", "ハイパーバイザのベンダー"},
    [NML_LSCPU_L3] = {"L3 cache", "L3 缓存", "Cache L3", "L3 Cache", "Caché L3", "cache de L3",
                      "L3 キャッシュ", "L3"},
    [NML_LSCPU_THREADS] = {"Thread(s) per core", "每个核的线程数", "Thread(s) par cœur",
                           "Thread(s) pro Kern", "Hilo(s) de procesamiento por núcleo",
                           "Thread(s) per núcleo", "コアあたりのスレッド数"},
    [NML_LSCPU_CORES] = {"Core(s) per socket", "每个座的核数", "Cœur(s) par socket",
                         "Kern(e) pro Sockel", "Núcleo(s) por «socket»", "Núcleo(s) por soquete",
                         "ソケットあたりのコア数"},
    [NML_LSCPU_SOCKETS] = {"Socket(s)", "座", "Sockel", "«Socket(s)»", "Soquete(s)", "ソケット数",
                           "CPU socket(s)"},
    [NML_LSCPU_VENDOR] = {"Vendor ID", "厂商 ID", "Identifiant constructeur", "Anbieterkennung",
                          "ID de fabricante", "ID de fornecedor", "ベンダー ID"},
    [NML_LSCPU_FAMILY] = {"CPU family", "CPU 系列", "Famille de processeur", "Prozessorfamilie",
                          "Familia de CPU", "Família da CPU", "CPU ファミリー"},
    [NML_LSCPU_MODEL] = {"Model", "型号", "Modèle", "Modell", "Modelo", "モデル"},
    [NML_LSCPU_MODEL_NAME] = {"Model name", "型号名称", "Nom de modèle", "Modellname",
                              "Nombre del modelo", "Nome do modelo", "モデル名"},
    [NML_LSCPU_BOOST] = {"Frequency boost", "Accroissement de fréquence", "Übertaktung",
                         "Aumento de frecuencia", "Aumento de frequência", "周波数ブースト"},
    [NML_LSCPU_FLAGS] = {"Flags", "标记", "Drapeaux", "Markierungen", "Indicadores", "Opções",
                         "フラグ", "Drapaux"},
};

static const bool ambiguous[NML_LSCPU_KEY_COUNT] = {
    [NML_LSCPU_ARCHITECTURE] = true, [NML_LSCPU_CPUS] = true,  [NML_LSCPU_L3] = true,
    [NML_LSCPU_VENDOR] = true,       [NML_LSCPU_MODEL] = true, [NML_LSCPU_MODEL_NAME] = true,
    [NML_LSCPU_FLAGS] = true,
};

struct nml_lscpu_field nml_lscpu_field_of(const char *line)
{
    struct nml_lscpu_field field;

    field.key = NML_LSCPU_OTHER;
    field.ambiguous = true;
    field.node = 0;
    field.value = nml_split_field(line, &field.name);
    for (unsigned key = 1; field.value && key < NML_LSCPU_KEY_COUNT; key++) {
        for (const char *const *spelling = spellings[key]; *spelling; spelling++) {
            const char *rest =
                **spelling == *line ? nml_scan(field.name.text, *spelling, &field.node) : NULL;

            if (rest && !*rest) {
                field.key = key;
                field.ambiguous = ambiguous[key];
                return field;
            }
        }
    }
    return field;
}

enum nml_tristate nml_lscpu_answer(const char *word)
{
    static const char yes[] =
        "yes 是 oui ja si sim enabled 启用 activé aktiviert activada habilitado "
        "使用する";
    static const char no[] = "no 否 non nein não disabled 禁用 désactivé deaktiviert desactivada "
                             "desabilitado 使用しない";

    if (nml_string_has_word(yes, " ", word)) {
        return NML_YES;
    }
    return nml_string_has_word(no, " ", word) ? NML_NO : NML_MAYBE;
}
