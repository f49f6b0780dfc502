// Counts the instructions of one ETMv4 stream with the OpenCSD library, and does nothing else with them.
// Usage: opencsd-count TRACE ID CONFIGR IDR0 IDR1 IDR2 [DUMP ADDRESS]...     Numbers are in hex.
#include <fcntl.h>
#include <opencsd/c_api/opencsd_c_api.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static unsigned long long instructions;

static ocsd_datapath_resp_t count(const void *context, ocsd_trc_index_t index, uint8_t id,
                                  const ocsd_generic_trace_elem *element) {
    if (element->elem_type == OCSD_GEN_TRC_ELEM_INSTR_RANGE) instructions += element->num_instr_range;
    return OCSD_RESP_CONT;
}

static const uint8_t *map(const char *path, size_t *size) {
    int file = open(path, O_RDONLY);
    *size = lseek(file, 0, SEEK_END);
    const uint8_t *bytes = mmap(0, *size, PROT_READ, MAP_PRIVATE, file, 0);
    if (bytes == MAP_FAILED) exit(2);
    return bytes;
}

static unsigned long hex(const char *text) { return strtoul(text, 0, 16); }

int main(int argc, char **argv) {
    ocsd_etmv4_cfg config = {.reg_traceidr = hex(argv[2]), .reg_configr = hex(argv[3]), .reg_idr0 = hex(argv[4]),
                             .reg_idr1 = hex(argv[5]),     .reg_idr2 = hex(argv[6]),    .arch_ver = ARCH_V8,
                             .core_prof = profile_CortexA};
    dcd_tree_handle_t tree = ocsd_create_dcd_tree(OCSD_TRC_SRC_FRAME_FORMATTED, OCSD_DFRMTR_FRAME_MEM_ALIGN);
    unsigned char id;
    if (ocsd_dt_create_decoder(tree, OCSD_BUILTIN_DCD_ETMV4I, OCSD_CREATE_FLG_FULL_DECODER, &config, &id)) return 2;
    ocsd_dt_set_gen_elem_outfn(tree, count, 0);
    size_t size;
    // Code in memory is the fastest of the library's ways to read it.
    for (int i = 7; i + 1 < argc; i += 2) {
        const uint8_t *code = map(argv[i], &size);
        if (ocsd_dt_add_buffer_mem_acc(tree, hex(argv[i + 1]), OCSD_MEM_SPACE_ANY, code, size)) return 2;
    }
    const uint8_t *trace = map(argv[1], &size);
    for (uint32_t at = 0, done; at < size; at += done) {
        if (OCSD_DATA_RESP_IS_FATAL(ocsd_dt_process_data(tree, OCSD_OP_DATA, at, size - at, trace + at, &done))) return 1;
    }
    ocsd_dt_process_data(tree, OCSD_OP_EOT, 0, 0, 0, 0);
    printf("%llu\n", instructions);
}
